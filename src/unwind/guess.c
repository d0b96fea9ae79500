#include "unwind/guess.h"

/* In words: how far up the stack a search goes. */
#define ROOT_DISTANCE 16
#define SAVED_POINTER_DISTANCE 512

struct caller {
    struct binary *binary; /* NULL if the address is none to return to */
    bool is_generated, called_code_with_tables;
};

static struct caller caller_at(const struct guess *guess, const struct arch *arch, uint64_t address)
{
    address &= arch->address_mask;
    const struct mapping *mapping = space_find(guess->space, address - 1);
    if (!mapping)
        return (struct caller){0};
    if (mapping->binary->key.kind == BINARY_JIT)
        return (struct caller){.binary = mapping->binary, .is_generated = true};
    uint64_t offset = mapping_offset(mapping, address);
    enum return_site site = rule_cache_return_site(guess->rules, mapping->binary, offset, arch);
    if (site == AFTER_NO_CALL &&
        !rule_cache_get(guess->rules, mapping->binary, offset - 1, true, arch)->is_signal_frame)
        return (struct caller){0};
    return (struct caller){.binary = mapping->binary,
                           .is_generated = false,
                           .called_code_with_tables = site == AFTER_CALL_WITH_TABLES};
}

static struct caller current_caller(const struct machine *machine, const struct guess *guess)
{
    return caller_at(guess, machine->arch, machine->registers.values[machine->arch->pc]);
}

/* Interpreters leave by a computed jump, with a return address into generated code on top.
 * Elsewhere such a jump is mostly a switch, and the top of the stack may be stale. */
static bool by_code(struct machine *machine, const struct guess *guess)
{
    const struct cfi_rule *rule = guess->rule;
    if (!rule || rule->origin == RULE_MISSING || !machine_step(machine, rule))
        return false;
    struct caller caller = current_caller(machine, guess);
    return rule->origin == RULE_FROM_CODE ? caller.binary != NULL : caller.is_generated;
}

/* On x86-64, CPython's trampolines keep no frame pointer: they only align the stack, and call. */
static bool by_python_trampoline(struct machine *machine, const struct guess *guess)
{
    const struct arch *arch = machine->arch;
    uint64_t *values = machine->registers.values;
    uint64_t slot = values[arch->sp] | 8;
    if (guess->rule || arch != &arch_x86_64 ||
        (guess->callee && !rule_cache_is_python(guess->rules, guess->callee)) ||
        (values[arch->fp] == values[arch->sp] && guess->callee) ||
        !machine_read(machine, slot, &values[arch->pc]))
        return false;
    values[arch->sp] = slot + 8;
    struct caller caller = current_caller(machine, guess);
    return caller.binary && (guess->callee || !caller.called_code_with_tables) &&
           rule_cache_is_python(guess->rules, caller.binary);
}

/* The caller must be one that current_caller() has found in a file. */
static const struct cfi_rule *callers_rule(const struct machine *machine, const struct guess *guess)
{
    const struct arch *arch = machine->arch;
    uint64_t call = (machine->registers.values[arch->pc] & arch->address_mask) - 1;
    const struct mapping *mapping = space_find(guess->space, call);
    return rule_cache_get(guess->rules, mapping->binary, mapping_offset(mapping, call), true, arch);
}

/* After a call of its own, a function's link register points into the function itself. */
static bool by_link_register(struct machine *machine, const struct guess *guess)
{
    const struct arch *arch = machine->arch;
    uint64_t *pc = &machine->registers.values[arch->pc];
    if (guess->callee || arch->return_address == arch->pc ||
        !machine_register(machine, arch->return_address, pc))
        return false;
    struct caller caller = current_caller(machine, guess);
    return caller.binary && !caller.is_generated && !caller.called_code_with_tables &&
           callers_rule(machine, guess)->origin == RULE_FROM_TABLES;
}

/* How far from the CFA the register was saved, or 0. */
static int32_t saved_at(const struct cfi_rule *rule, uint8_t number)
{
    for (const struct cfi_step *step = rule->steps; step < rule->steps + rule->step_count; step++)
        if (step->target == number && step->is_address && !step->value.expression)
            return step->value.offset;
    return 0;
}

/* On arm64 the saved frame pointer and link register may lie anywhere in a frame, so they do not
 * show where the caller's starts. The place of the caller's own pair does. */
static void correct_stack_pointer(struct machine *machine, const struct cfi_rule *rule)
{
    const struct arch *arch = machine->arch;
    uint64_t *values = machine->registers.values;
    int64_t pair = saved_at(rule, arch->fp);
    if (pair && saved_at(rule, arch->return_address) == pair + arch->word_size &&
        rule->cfa_register == arch->sp && !rule->cfa.expression)
        values[arch->sp] =
            MAX(values[arch->sp], values[arch->fp] - (uint64_t)(pair + rule->cfa.offset));
}

/* Code that keeps no frame pointer leaves that of an ancestor, whose own caller must not be taken
 * for this one's. */
static bool by_frame_pointer(struct machine *machine, const struct guess *guess)
{
    const struct arch *arch = machine->arch;
    uint64_t *values = machine->registers.values;
    uint64_t frame;
    if (!machine_register(machine, arch->fp, &frame) || frame < values[arch->sp] ||
        frame % arch->word_size || !machine_read(machine, frame, &values[arch->fp]) ||
        !machine_read(machine, frame + arch->word_size, &values[arch->pc]))
        return false;
    values[arch->sp] = frame + 2 * (uint64_t)arch->word_size;
    machine->registers.known = BIT(arch->sp) | BIT(arch->fp);
    /* arm64's ABI ends the chain with a pair of zeros. */
    if (arch->return_address != arch->pc && !values[arch->fp] && !values[arch->pc])
        return true;
    struct caller caller = current_caller(machine, guess);
    if (caller.binary && !caller.is_generated && arch->return_address != arch->pc)
        correct_stack_pointer(machine, callers_rule(machine, guess));
    return caller.binary && !caller.called_code_with_tables;
}

bool skip_to_return_address(struct machine *machine, const struct guess *guess, size_t *budget)
{
    const struct arch *arch = machine->arch;
    uint64_t *values = machine->registers.values;
    while (*budget && machine_read(machine, values[arch->sp], &values[arch->pc])) {
        values[arch->sp] += arch->word_size;
        if (!values[arch->pc])
            continue;
        --*budget;
        struct caller caller = current_caller(machine, guess);
        if (caller.binary && !caller.is_generated)
            return true;
    }
    return false;
}

/* What calls main() or a thread's function never returns, so its code shows no way out. But its
 * own caller is the root, and nothing else lies between. */
static bool by_root_above(struct machine *machine, const struct guess *guess)
{
    const struct arch *arch = machine->arch;
    uint64_t *sp = &machine->registers.values[arch->sp];
    uint64_t limit = *sp + (uint64_t)ROOT_DISTANCE * arch->word_size;
    size_t budget = ROOT_DISTANCE;
    uint64_t missing = machine->missing;
    bool found = guess->rule && guess->callee && skip_to_return_address(machine, guess, &budget) &&
                 *sp <= limit && callers_rule(machine, guess)->is_outermost;
    machine->missing = missing;
    return found;
}

/* The rule is tried as if the stack pointer were ever higher. That finds the nearest other copy of
 * the saved pointer: code like this keeps one in its frame too. */
bool step_from_red_zone(struct machine *machine, const struct guess *guess)
{
    const struct arch *arch = machine->arch;
    struct registers before = machine->registers;
    for (uint64_t words = 1; words <= SAVED_POINTER_DISTANCE; words++) {
        uint64_t sp = before.values[arch->sp] + words * arch->word_size;
        machine->registers.values[arch->sp] = sp;
        if (machine_step(machine, guess->rule) && machine->registers.values[arch->sp] > sp &&
            current_caller(machine, guess).binary)
            return true;
        machine->registers = before;
    }
    return false;
}

bool step_by_frame_size(struct machine *machine, const struct guess *guess)
{
    const struct arch *arch = machine->arch;
    const struct cfi_rule *rule = guess->rule;
    struct registers before = machine->registers;
    uint64_t instruction = before.values[arch->pc] - (guess->callee != NULL);
    const struct mapping *mapping = space_find(guess->space, instruction);
    if (!mapping)
        return false;
    uint32_t size = rule_cache_frame_size(guess->rules, mapping->binary,
                                          mapping_offset(mapping, instruction), arch);
    machine->registers.values[rule->cfa_register] =
        before.values[arch->sp] + size - (uint64_t)rule->cfa.offset;
    machine->registers.known |= BIT(rule->cfa_register);
    if (size && machine_step(machine, rule) && current_caller(machine, guess).binary)
        return true;
    machine->registers = before;
    return false;
}

bool step_by_guess(struct machine *machine, const struct guess *guess)
{
    static bool (*const ways[])(struct machine *, const struct guess *) = {
        by_code, by_python_trampoline, by_link_register, by_frame_pointer, by_root_above};
    struct registers before = machine->registers;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (ways[i](machine, guess))
            return true;
        machine->registers = before;
    }
    return false;
}
