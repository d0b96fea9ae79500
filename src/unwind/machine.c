#include "unwind/machine.h"

#include "dwarf/encoding.h"

#define DEPTH_LIMIT 16

bool machine_read(struct machine *machine, uint64_t address, uint64_t *value)
{
    size_t size = machine->arch->word_size;
    if (!span_holds(machine->span, address, size))
        machine->span = memory_find(machine->memory, address, size);
    if (!span_holds(machine->span, address, size)) {
        machine->missing = address;
        return false;
    }
    uint32_t half;
    if (size == sizeof half) {
        memcpy(&half, span_at(machine->span, address), sizeof half);
        *value = half;
    } else {
        memcpy(value, span_at(machine->span, address), sizeof *value);
    }
    return true;
}

struct operands {
    uint64_t values[DEPTH_LIMIT];
    size_t count;
    bool failed;
};

static void push(struct operands *operands, uint64_t value)
{
    if (operands->count == DEPTH_LIMIT)
        operands->failed = true;
    else
        operands->values[operands->count++] = value;
}

static uint64_t peek(struct operands *operands, uint64_t depth)
{
    operands->failed |= depth >= operands->count;
    return operands->failed ? 0 : operands->values[operands->count - 1 - depth];
}

static uint64_t pop(struct operands *operands)
{
    uint64_t value = peek(operands, 0);
    operands->count -= !operands->failed;
    return value;
}

static void apply_binary(struct operands *operands, uint8_t atom)
{
    uint64_t right = pop(operands);
    uint64_t left = pop(operands);
    int order = COMPARE((int64_t)left, (int64_t)right);
    uint64_t quotient = !right                ? 0
                        : right == UINT64_MAX ? -left
                                              : (uint64_t)((int64_t)left / (int64_t)right);
    const struct {
        uint8_t atom;
        uint64_t result;
    } results[] = {
        {DW_OP_plus, left + right},
        {DW_OP_minus, left - right},
        {DW_OP_mul, left * right},
        {DW_OP_and, left & right},
        {DW_OP_or, left | right},
        {DW_OP_xor, left ^ right},
        {DW_OP_shl, left << right % 64},
        {DW_OP_shr, left >> right % 64},
        {DW_OP_eq, order == 0},
        {DW_OP_ne, order != 0},
        {DW_OP_lt, order < 0},
        {DW_OP_le, order <= 0},
        {DW_OP_gt, order > 0},
        {DW_OP_ge, order >= 0},
        {DW_OP_div, quotient},
        {DW_OP_mod, right ? left % right : 0},
        {DW_OP_shra, (uint64_t)((int64_t)left >> right % 64)},
    };
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        if (results[i].atom == atom) {
            push(operands, results[i].result);
            return;
        }
    }
    operands->failed = true;
}

static uint64_t take_constant(struct cursor *code, uint8_t atom)
{
    if (atom >= DW_OP_constu)
        return atom == DW_OP_constu ? cursor_varint(code) : (uint64_t)take_signed_varint(code);
    size_t size = BIT((atom - DW_OP_const1u) / 2);
    uint64_t sign = (atom - DW_OP_const1u) % 2 ? BIT(8 * size - 1) : 0;
    return (take_number(code, size) ^ sign) - sign;
}

static void apply_next(struct machine *machine, struct operands *operands, struct cursor *code)
{
    uint8_t atom = cursor_u8(code);
    uint64_t value = 0;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        push(operands, atom - DW_OP_lit0);
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        push(operands, take_constant(code, atom));
    } else if ((atom >= DW_OP_breg0 && atom <= DW_OP_breg31) || atom == DW_OP_bregx) {
        uint64_t number = atom == DW_OP_bregx ? cursor_varint(code) : (uint64_t)atom - DW_OP_breg0;
        operands->failed |= !machine_register(machine, number, &value);
        push(operands, value + (uint64_t)take_signed_varint(code));
    } else if (atom == DW_OP_plus_uconst) {
        push(operands, pop(operands) + cursor_varint(code));
    } else if (atom == DW_OP_deref) {
        uint64_t address = pop(operands);
        operands->failed |= !machine_read(machine, address, &value);
        push(operands, value);
    } else if (atom == DW_OP_dup || atom == DW_OP_over) {
        push(operands, peek(operands, atom == DW_OP_over));
    } else if (atom == DW_OP_pick) {
        push(operands, peek(operands, cursor_u8(code)));
    } else if (atom == DW_OP_swap) {
        uint64_t top = pop(operands);
        uint64_t second = pop(operands);
        push(operands, top);
        push(operands, second);
    } else if (atom == DW_OP_neg || atom == DW_OP_not) {
        push(operands, ~pop(operands) + (atom == DW_OP_neg));
    } else if (atom == DW_OP_drop) {
        pop(operands);
    } else if (atom != DW_OP_nop) {
        apply_binary(operands, atom);
    }
}

bool machine_evaluate(struct machine *machine, const struct cfi_value *value, uint64_t cfa,
                      uint64_t *result)
{
    struct operands operands = {.values = {cfa}, .count = 1};
    struct cursor code = cursor_over(value->expression, value->size);
    while (code.left && !operands.failed)
        apply_next(machine, &operands, &code);
    *result = pop(&operands);
    return !operands.failed && !code.failed;
}

static bool find_cfa(struct machine *machine, const struct cfi_rule *rule, uint64_t *cfa)
{
    if (rule->cfa.expression)
        return machine_evaluate(machine, &rule->cfa, 0, cfa);
    if (!machine_register(machine, rule->cfa_register, cfa))
        return false;
    *cfa += (uint64_t)rule->cfa.offset;
    return true;
}

enum recovery { RECOVERED, UNCHANGED, LOST };

/* Replaces an address with what is there. */
static inline enum recovery load_saved(struct machine *machine, uint32_t target, uint64_t *value)
{
    const struct arch *arch = machine->arch;
    /* In an epilogue the tables still point to the slot of a register that was popped. */
    if (*value < machine->registers.values[arch->sp] && target != arch->pc)
        return UNCHANGED;
    return machine_read(machine, *value, value) ? RECOVERED : LOST;
}

static enum recovery recover(struct machine *machine, const struct cfi_step *step, uint64_t cfa,
                             uint64_t *value)
{
    *value = cfa + (uint64_t)step->value.offset;
    if (step->value.expression && !machine_evaluate(machine, &step->value, cfa, value))
        return LOST;
    return step->is_address ? load_saved(machine, step->target, value) : RECOVERED;
}

static void settle(struct registers *registers, uint32_t target, enum recovery outcome,
                   uint64_t value)
{
    if (outcome == RECOVERED) {
        registers->values[target] = value;
        registers->known |= BIT(target);
    } else if (outcome == LOST) {
        registers->known &= ~BIT(target);
    }
}

static void leave_frame(struct machine *machine, uint64_t cfa)
{
    machine->registers.values[machine->arch->sp] = cfa;
    machine->registers.known &= ~BIT(machine->arch->pc);
}

/* Nearly every frame is like this: registers are loaded from within the span. */
static bool take_plain_steps(struct machine *machine, const struct cfi_rule *rule, uint64_t cfa)
{
    int64_t at = (int64_t)(cfa - machine->span.address);
    if (!rule->loaded || machine->arch->word_size != sizeof(uint64_t) ||
        at < -(int64_t)rule->lowest ||
        at > (int64_t)machine->span.bytes.size - rule->highest - (int64_t)sizeof(uint64_t))
        return false;
    leave_frame(machine, cfa);
    for (const struct cfi_step *step = rule->steps; step < rule->steps + rule->step_count; step++)
        memcpy(&machine->registers.values[step->target],
               machine->span.bytes.data + (at + step->value.offset), sizeof(uint64_t));
    machine->registers.known |= rule->loaded;
    return true;
}

/* A step may read the callee's registers, so none is written until all are worked out. */
static void take_any_steps(struct machine *machine, const struct cfi_rule *rule, uint64_t cfa)
{
    uint64_t values[REGISTER_LIMIT];
    enum recovery outcomes[REGISTER_LIMIT];
    size_t count = rule->step_count;
    for (size_t i = 0; i < count; i++)
        outcomes[i] = recover(machine, &rule->steps[i], cfa, &values[i]);
    leave_frame(machine, cfa);
    for (size_t i = 0; i < count; i++)
        settle(&machine->registers, rule->steps[i].target, outcomes[i], values[i]);
}

bool machine_step(struct machine *machine, const struct cfi_rule *rule)
{
    uint64_t cfa;
    if (!find_cfa(machine, rule, &cfa))
        return false;
    if (!take_plain_steps(machine, rule, cfa))
        take_any_steps(machine, rule, cfa);
    return machine_register(machine, rule->return_register,
                            &machine->registers.values[machine->arch->pc]);
}
