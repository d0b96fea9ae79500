#include "unwind/epilogue.h"

#include "base/map.h"
#include "unwind/x86_state.h"

/* Unrolled transforms in codecs are the longest straight stretches. */
#define INSTRUCTION_LIMIT 20000

struct path {
    uint64_t address;
    struct x86_state state;
    bool has_suspect_call;
    struct x86_value stack_at_call;
};

typedef VEC(struct path) path_vec;

struct explorer {
    const struct epilogue_search *search;
    struct interner *kept;
    struct x86_terms terms;
    struct map visited;
    /* A call may never return, so paths through one come last. */
    path_vec paths, after_calls;
    const struct cfi_rule *by_return, *by_jump;
    bool seeks_tail_call, has_tail_call;
};

static bool decode_at(const struct explorer *explorer, uint64_t address,
                      struct x86_instruction *instruction)
{
    const struct epilogue_search *search = explorer->search;
    return x86_decode(elf_file_bytes(search->file, address), search->arch->word_size == 8,
                      instruction);
}

static bool is_padding(const struct explorer *explorer, uint64_t address)
{
    struct x86_instruction next;
    return decode_at(explorer, address, &next) &&
           (next.opcode == 0x90 || next.opcode == X86_ESCAPED + 0x1e ||
            next.opcode == X86_ESCAPED + 0x1f);
}

/* Past a call that never returns lies another function, whose return finds the stack just as it was
 * at the call. The ABI's alignment rules that out for a true return. */
static void pass_call(const struct explorer *explorer, struct path *path, uint64_t target)
{
    const struct epilogue_search *search = explorer->search;
    if (!target || search->keeps_abi(search->context, target) ||
        is_padding(explorer, path->address)) {
        path->has_suspect_call = true;
        path->stack_at_call = path->state.registers[X86_SP];
    }
}

static void leave(struct explorer *explorer, struct path *path, enum rule_origin origin)
{
    const struct cfi_rule **rule =
        origin == RULE_FROM_CODE ? &explorer->by_return : &explorer->by_jump;
    if (*rule ||
        (path->has_suspect_call && x86_same(path->stack_at_call, path->state.registers[X86_SP])))
        return;
    *rule = x86_state_return(&path->state, &explorer->terms, origin, explorer->kept);
}

/* A jump through a fixed slot is a tail call. Any other may as well stay within the function. */
static bool jumps_through_slot(const struct explorer *explorer, const struct x86_instruction *jump)
{
    bool has_table_base = explorer->search->arch->word_size == 4 && jump->base == X86_BX;
    return jump->is_memory && !jump->has_index && (jump->base == X86_NO_BASE || has_table_base);
}

/* Returns false where the path ends. */
static bool step(struct explorer *explorer, struct path *path)
{
    struct x86_instruction instruction;
    if (map_get(&explorer->visited, path->address).number ||
        !decode_at(explorer, path->address, &instruction))
        return false;
    map_put_number(&explorer->visited, path->address, 1);
    x86_state_apply(&path->state, &explorer->terms, &instruction);
    path->address += instruction.size;

    uint16_t opcode = instruction.opcode;
    uint64_t target = path->address + (uint64_t)instruction.immediate;
    if (opcode == 0xc2 || opcode == 0xc3) {
        leave(explorer, path, RULE_FROM_CODE);
        return false;
    }
    if (opcode == 0xff && instruction.variant == 4) {
        explorer->has_tail_call |=
            x86_same(path->state.registers[X86_SP], (struct x86_value){.term = X86_SP});
        leave(explorer, path,
              jumps_through_slot(explorer, &instruction) ? RULE_FROM_CODE : RULE_FROM_JUMP);
        return false;
    }
    if (x86_is_call(&instruction)) {
        pass_call(explorer, path, opcode == 0xe8 ? target : 0);
        vec_push(&explorer->after_calls, *path);
        return false;
    }
    if (opcode == 0xe9 || opcode == 0xeb) {
        path->address = target;
        return true;
    }
    if (x86_is_branch(&instruction)) {
        vec_push(&explorer->paths, *path);
        vec_last(&explorer->paths).address = target;
    }
    return !x86_never_falls_through(&instruction);
}

static bool has_found(const struct explorer *explorer)
{
    return explorer->seeks_tail_call ? explorer->has_tail_call : explorer->by_return != NULL;
}

static void explore(struct explorer *explorer, struct path path)
{
    size_t calls_passed = 0;
    while (!has_found(explorer) && explorer->visited.count < INSTRUCTION_LIMIT) {
        if (step(explorer, &path))
            continue;
        if (explorer->paths.count)
            path = explorer->paths.items[--explorer->paths.count];
        else if (calls_passed < explorer->after_calls.count)
            path = explorer->after_calls.items[calls_passed++];
        else
            break;
    }
    vec_free(&explorer->terms.addresses);
    map_free(&explorer->visited);
    vec_free(&explorer->paths);
    vec_free(&explorer->after_calls);
}

const struct cfi_rule *epilogue_rule(const struct epilogue_search *search, uint64_t address,
                                     bool is_return_address, struct interner *kept)
{
    struct explorer explorer = {.search = search, .kept = kept, .terms = {.arch = search->arch}};
    struct path path = {.address = address, .state = x86_state_at_start()};
    uint64_t target;
    if (is_return_address && elf_file_call_before(search->file, search->arch, address, &target))
        pass_call(&explorer, &path, target);
    explore(&explorer, path);
    return explorer.by_return ?: explorer.by_jump;
}

bool epilogue_has_computed_jump(const struct epilogue_search *search, uint64_t function)
{
    struct interner unused_rules = {0};
    struct explorer explorer = {.search = search,
                                .kept = &unused_rules,
                                .terms = {.arch = search->arch},
                                .seeks_tail_call = true};
    explore(&explorer, (struct path){.address = function, .state = x86_state_at_start()});
    interner_free(&unused_rules);
    return explorer.has_tail_call;
}
