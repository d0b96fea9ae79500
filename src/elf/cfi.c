#include "elf/cfi.h"

#include <dwarf.h>

static struct cfi_value expression(const Dwarf_Op *operations, size_t count, struct arena *arena)
{
    return (struct cfi_value){arena_copy(arena, operations, count * sizeof *operations),
                              (uint32_t)count};
}

static bool fits_offset(uint64_t number)
{
    return (int64_t)number == (int32_t)number;
}

/* libdw words every rule as an expression; the common ones are turned back into offsets. */
static struct cfi_step compile_step(const Dwarf_Op *operations, size_t count, struct arena *arena)
{
    struct cfi_step step = {.is_address = true};
    if (count == 1 && operations->atom == DW_OP_regx) {
        Dwarf_Op read = {.atom = DW_OP_bregx, .number = operations->number};
        return (struct cfi_step){expression(&read, 1, arena)};
    }
    if (operations[count - 1].atom == DW_OP_stack_value) {
        step.is_address = false;
        count--;
    }
    bool from_cfa = count && operations->atom == DW_OP_call_frame_cfa;
    if (from_cfa && count == 2 && operations[1].atom == DW_OP_plus_uconst &&
        fits_offset(operations[1].number))
        step.value.offset = (int32_t)operations[1].number;
    else if (!from_cfa || count != 1)
        step.value = expression(operations, count, arena);
    return step;
}

static bool compile_cfa(Dwarf_Frame *frame, struct cfi_rule *rule, struct arena *arena)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
        return false;
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number < REGISTER_LIMIT &&
        fits_offset(operations->number2)) {
        rule->cfa_register = (uint8_t)operations->number;
        rule->cfa.offset = (int32_t)operations->number2;
    } else {
        rule->cfa = expression(operations, count, arena);
    }
    return true;
}

static const struct cfi_rule *compile(Dwarf_Frame *frame, const struct arch *arch,
                                      struct arena *arena)
{
    struct cfi_rule rule = {0};
    struct cfi_step steps[REGISTER_LIMIT];
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame);
    if (return_register < 0 || return_register >= REGISTER_LIMIT ||
        !compile_cfa(frame, &rule, arena))
        return NULL;
    rule.return_register = (uint8_t)return_register;

    for (int target = 0; target <= MAX(arch->pc, return_register); target++) {
        Dwarf_Op room[3];
        Dwarf_Op *operations;
        size_t count;
        if (dwarf_frame_register(frame, target, room, &operations, &count) != 0)
            return NULL;
        /* libdw also calls "undefined" what the compiler left unsaid because it never changes. */
        if (!count) {
            rule.is_outermost |= operations && target == return_register;
            continue;
        }
        struct cfi_step step = compile_step(operations, count, arena);
        step.target = (uint8_t)target;
        if (target != arch->sp || step.is_address || step.value.operations || step.value.offset)
            steps[rule.step_count++] = step;
    }
    return cfi_rule_keep(rule, steps, arena);
}

const struct cfi_rule *cfi_rule_at(Dwarf_CFI *cfi, uint64_t address, const struct arch *arch,
                                   struct arena *arena)
{
    Dwarf_Frame *frame;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return NULL;
    const struct cfi_rule *rule = compile(frame, arch, arena);
    free(frame);
    return rule;
}

static bool find_row(Dwarf_CFI *cfi, uint64_t address, Dwarf_Addr *start)
{
    Dwarf_Frame *frame;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return false;
    dwarf_frame_info(frame, start, NULL, NULL);
    free(frame);
    return true;
}

bool cfi_covers(Dwarf_CFI *cfi, uint64_t address)
{
    return find_row(cfi, address, NULL);
}

bool cfi_row_starts_at(Dwarf_CFI *cfi, uint64_t address)
{
    Dwarf_Addr start = 0;
    return find_row(cfi, address, &start) && start == address;
}

struct cfi_rule *cfi_rule_keep(struct cfi_rule rule, const struct cfi_step *steps,
                               struct arena *arena)
{
    struct cfi_rule *lasting = arena_alloc(arena, sizeof rule + rule.step_count * sizeof *steps);
    rule.is_plain = true;
    for (size_t i = 0; i < rule.step_count; i++)
        rule.is_plain &= steps[i].is_address && !steps[i].value.operations;
    *lasting = rule;
    memcpy(lasting->steps, steps, rule.step_count * sizeof *steps);
    return lasting;
}
