#include "unwind/x86_state.h"

#include "base/pack.h"

#include <dwarf.h>

#define UNKNOWN_TERM X86_REGISTER_COUNT
#define FIRST_ADDED_TERM (UNKNOWN_TERM + 1)
#define LOAD_LIMIT 4

static const struct x86_value unknown = {.term = UNKNOWN_TERM};

struct x86_state x86_state_at_start(void)
{
    struct x86_state state = {0};
    for (uint32_t i = 0; i < X86_REGISTER_COUNT; i++)
        state.registers[i].term = i;
    return state;
}

static struct x86_value plus(struct x86_value value, int64_t offset)
{
    return __builtin_add_overflow(value.offset, offset, &value.offset) ? unknown : value;
}

static struct x86_value add_term(struct x86_terms *terms, struct x86_value address)
{
    vec_push(&terms->addresses, address);
    return (struct x86_value){.term = FIRST_ADDED_TERM + (uint32_t)terms->addresses.count - 1};
}

static struct x86_value load(const struct x86_state *state, struct x86_terms *terms,
                             struct x86_value address)
{
    if (address.term == UNKNOWN_TERM)
        return unknown;
    for (size_t i = 0; i < state->store_count; i++)
        if (x86_same(state->stores[i].address, address))
            return state->stores[i].value;
    return add_term(terms, address);
}

static void store(struct x86_state *state, struct x86_value address, struct x86_value value)
{
    size_t i = 0;
    while (i < state->store_count && !x86_same(state->stores[i].address, address))
        i++;
    if (i == X86_STORE_LIMIT || address.term == UNKNOWN_TERM)
        return;
    state->stores[i].address = address;
    state->stores[i].value = value;
    state->store_count = MAX(state->store_count, i + 1);
}

/* A stack pointer that was aligned is not known, but what is stored near it can be found again. */
static void set(struct x86_state *state, struct x86_terms *terms, uint8_t number,
                struct x86_value value)
{
    bool is_lost_stack = number == X86_SP && value.term == UNKNOWN_TERM;
    state->registers[number] = is_lost_stack ? add_term(terms, unknown) : value;
}

static void push(struct x86_state *state, struct x86_terms *terms, struct x86_value value)
{
    set(state, terms, X86_SP, plus(state->registers[X86_SP], -terms->arch->word_size));
    store(state, state->registers[X86_SP], value);
}

static struct x86_value pop(struct x86_state *state, struct x86_terms *terms)
{
    struct x86_value top = state->registers[X86_SP];
    set(state, terms, X86_SP, plus(top, terms->arch->word_size));
    return load(state, terms, top);
}

static struct x86_value address_of(const struct x86_state *state,
                                   const struct x86_instruction *instruction)
{
    return instruction->base == X86_NO_BASE || instruction->has_index
               ? unknown
               : plus(state->registers[instruction->base], instruction->displacement);
}

static struct x86_value read_operand(const struct x86_state *state, struct x86_terms *terms,
                                     const struct x86_instruction *instruction)
{
    return instruction->is_memory ? load(state, terms, address_of(state, instruction))
                                  : state->registers[instruction->base];
}

/* Of what goes to memory, only what may be needed to get back to the caller is kept. */
static void write_operand(struct x86_state *state, struct x86_terms *terms,
                          const struct x86_instruction *instruction, struct x86_value value)
{
    if (!instruction->is_memory)
        set(state, terms, instruction->base, value);
    else if (value.term < UNKNOWN_TERM)
        store(state, address_of(state, instruction), value);
}

static bool apply_to_stack(struct x86_state *state, struct x86_terms *terms,
                           const struct x86_instruction *instruction)
{
    uint16_t opcode = instruction->opcode;
    if (opcode >> 3 == 0x50 >> 3) {
        push(state, terms, state->registers[instruction->reg]);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c) {
        push(state, terms, unknown);
    } else if (opcode == 0xff && instruction->variant == 6) {
        push(state, terms, read_operand(state, terms, instruction));
    } else if (opcode >> 3 == 0x58 >> 3) {
        set(state, terms, instruction->reg, pop(state, terms));
    } else if (opcode == 0x8f) {
        write_operand(state, terms, instruction, pop(state, terms));
    } else if (opcode == 0x9d) {
        pop(state, terms);
    } else if (opcode == 0xc9) {
        set(state, terms, X86_SP, state->registers[X86_BP]);
        set(state, terms, X86_BP, pop(state, terms));
    } else if (opcode == 0x60 || opcode == 0x61 || opcode == 0xc8 || opcode == 0x94) {
        set(state, terms, X86_SP, unknown);
    } else {
        return false;
    }
    return true;
}

/* Only these can plausibly write to the stack pointer, or to a register that restores it. */
void x86_state_apply(struct x86_state *state, struct x86_terms *terms,
                     const struct x86_instruction *instruction)
{
    enum { ADD = 0, SUBTRACT = 5, COMPARISON = 7 };
    uint16_t opcode = instruction->opcode;
    bool is_wide = instruction->is_wide;
    bool is_arithmetic = opcode < 0x38 && (opcode & 5) == 1;
    if (apply_to_stack(state, terms, instruction))
        return;
    if (opcode == 0x89) {
        write_operand(state, terms, instruction,
                      is_wide ? state->registers[instruction->reg] : unknown);
    } else if (opcode == 0x8b) {
        set(state, terms, instruction->reg,
            is_wide ? read_operand(state, terms, instruction) : unknown);
    } else if (opcode == 0x8d) {
        set(state, terms, instruction->reg, is_wide ? address_of(state, instruction) : unknown);
    } else if ((opcode == 0x81 || opcode == 0x83) && instruction->variant != COMPARISON &&
               !instruction->is_memory) {
        int sign = (instruction->variant == ADD) - (instruction->variant == SUBTRACT);
        struct x86_value sum =
            plus(state->registers[instruction->base], (int64_t)sign * instruction->immediate);
        set(state, terms, instruction->base, sign && is_wide ? sum : unknown);
    } else if ((is_arithmetic && !(opcode & 2)) || opcode == 0xc7) {
        write_operand(state, terms, instruction, unknown);
    } else if (is_arithmetic || opcode >> 3 == 0xb8 >> 3) {
        set(state, terms, instruction->reg, unknown);
    } else if (opcode == 0x87) {
        write_operand(state, terms, instruction, unknown);
        set(state, terms, instruction->reg, unknown);
    } else if (x86_is_call(instruction) && opcode == 0xe8 && !instruction->immediate) {
        push(state, terms, unknown); /* how 32-bit code learns where it is */
    }
}

static uint8_t dwarf_number(const struct arch *arch, uint32_t number)
{
    static const uint8_t of_x86_64[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return arch->word_size == 8 && number < COUNT_OF(of_x86_64) ? of_x86_64[number]
                                                                : (uint8_t)number;
}

static void pack_offset(byte_vec *code, int32_t offset)
{
    vec_push(code, DW_OP_const4s);
    pack_u32(code, (uint32_t)offset);
    vec_push(code, DW_OP_plus);
}

static bool spell_out(const struct x86_terms *terms, struct x86_value value, int depth,
                      byte_vec *code)
{
    if (value.term < UNKNOWN_TERM) {
        vec_push(code, (uint8_t)(DW_OP_breg0 + dwarf_number(terms->arch, value.term)));
        vec_push(code, 0);
    } else if (value.term >= FIRST_ADDED_TERM && depth < LOAD_LIMIT &&
               spell_out(terms, terms->addresses.items[value.term - FIRST_ADDED_TERM], depth + 1,
                         code)) {
        vec_push(code, DW_OP_deref);
    } else {
        return false;
    }
    pack_offset(code, value.offset);
    return true;
}

static bool express(const struct x86_terms *terms, struct x86_value value, struct interner *kept,
                    struct cfi_value *result)
{
    byte_vec code = {0};
    bool is_known = spell_out(terms, value, 0, &code);
    if (is_known)
        *result = cfi_expression_keep(packed(&code), kept);
    vec_free(&code);
    return is_known;
}

static bool make_step(const struct x86_terms *terms, struct x86_value value, struct x86_value cfa,
                      struct interner *kept, struct cfi_step *step)
{
    step->is_address = value.term >= FIRST_ADDED_TERM && !value.offset;
    if (step->is_address)
        value = terms->addresses.items[value.term - FIRST_ADDED_TERM];
    if (value.term != cfa.term)
        return express(terms, value, kept, &step->value);
    return !__builtin_sub_overflow(value.offset, cfa.offset, &step->value.offset);
}

const struct cfi_rule *x86_state_return(struct x86_state *state, struct x86_terms *terms,
                                        enum rule_origin origin, struct interner *kept)
{
    const struct arch *arch = terms->arch;
    unsigned preserved = arch->word_size == 8 ? 0xf028 : 0xe8;
    struct x86_value return_address = pop(state, terms);
    struct x86_value cfa = state->registers[X86_SP];
    struct cfi_step steps[X86_REGISTER_COUNT] = {{.target = arch->pc}};
    struct cfi_rule rule = {.cfa.offset = cfa.offset,
                            .cfa_register = dwarf_number(arch, cfa.term),
                            .return_register = arch->pc,
                            .origin = origin,
                            .step_count = 1};
    if ((cfa.term >= UNKNOWN_TERM && !express(terms, cfa, kept, &rule.cfa)) ||
        !make_step(terms, return_address, cfa, kept, steps))
        return NULL;

    for (uint32_t number = 0; number < X86_REGISTER_COUNT; number++) {
        struct cfi_step step = {.target = dwarf_number(arch, number)};
        if (preserved >> number & 1 &&
            !x86_same(state->registers[number], (struct x86_value){.term = number}) &&
            make_step(terms, state->registers[number], cfa, kept, &step))
            steps[rule.step_count++] = step;
    }
    return cfi_rule_keep(&rule, steps, kept);
}
