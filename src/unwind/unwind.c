#include "unwind/unwind.h"

#include "unwind/machine.h"

static const struct arch *arch_of_sample(const struct arch *arch, const struct sample *sample)
{
    bool narrow = sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_32;
    return narrow && arch->word_size == 8 ? arch->compat : arch;
}

static struct registers load_registers(const struct arch *arch, uint64_t mask, struct words values)
{
    struct registers registers = {0};
    for (size_t i = 0; mask && i < values.count; i++, mask &= mask - 1) {
        size_t bit = (size_t)__builtin_ctzll(mask);
        if (bit < arch->register_count && arch->registers[bit].dwarf >= 0) {
            uint8_t number = (uint8_t)arch->registers[bit].dwarf;
            registers.values[number] = values.items[i];
            registers.known |= BIT(number);
        }
    }
    return registers;
}

uint64_t sampled_stack_pointer(const struct arch *arch, const struct perf_event_attr *attr,
                               const struct sample *sample)
{
    return load_registers(arch, attr->sample_regs_user, sample->user_registers.values)
        .values[arch->sp];
}

static bool find_cfa(struct machine *machine, const struct cfi_rule *rule, uint64_t *cfa)
{
    if (rule->cfa.operations)
        return machine_evaluate(machine, &rule->cfa, 0, cfa);
    if (!machine_register(machine, rule->cfa_register, cfa))
        return false;
    *cfa += (uint64_t)rule->cfa.offset;
    return true;
}

enum recovery { RECOVERED, UNCHANGED, LOST };

static enum recovery recover(struct machine *machine, const struct cfi_step *step, uint64_t cfa,
                             uint64_t *value)
{
    *value = cfa + (uint64_t)step->value.offset;
    if (step->value.operations && !machine_evaluate(machine, &step->value, cfa, value))
        return LOST;
    if (!step->is_address)
        return RECOVERED;
    /* In an epilogue the tables still point to the slot of a register that was popped. */
    if (*value < machine->stack_address && step->target != machine->arch->pc)
        return UNCHANGED;
    return machine_read(machine, *value, value) ? RECOVERED : LOST;
}

static bool step_by_rule(struct machine *machine, const struct cfi_rule *rule)
{
    struct registers *registers = &machine->registers;
    const struct arch *arch = machine->arch;
    uint64_t cfa;
    if (!find_cfa(machine, rule, &cfa))
        return false;

    /* Every step reads the callee's registers, so none is written until all are worked out. */
    uint64_t values[REGISTER_LIMIT];
    enum recovery outcomes[REGISTER_LIMIT];
    size_t count = rule->step_count;
    for (size_t i = 0; i < count; i++)
        outcomes[i] = recover(machine, &rule->steps[i], cfa, &values[i]);
    registers->values[arch->sp] = cfa;
    registers->known &= ~BIT(arch->pc);
    for (size_t i = 0; i < count; i++) {
        uint8_t target = rule->steps[i].target;
        if (outcomes[i] == RECOVERED) {
            registers->values[target] = values[i];
            registers->known |= BIT(target);
        } else if (outcomes[i] == LOST) {
            registers->known &= ~BIT(target);
        }
    }
    return machine_register(machine, rule->return_register, &registers->values[arch->pc]);
}

/* Generated code has no tables, and its makers keep frame pointers for this purpose. */
static bool step_by_frame_pointer(struct machine *machine)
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
    return true;
}

static enum stack_end explain_failed_step(const struct machine *machine,
                                          const struct sample *sample)
{
    if (!machine->read_past_stack)
        return STACK_BAD_RULE;
    return sample->stack.size < sample->stack_space ? STACK_COPY_FAILED : STACK_COPY_TOO_SMALL;
}

static enum stack_end walk(struct rule_cache *rules, struct machine *machine,
                           const struct address_space *space, const struct sample *sample,
                           u64_vec *chain)
{
    const struct arch *arch = machine->arch;
    uint64_t *values = machine->registers.values;
    const struct mapping *mapping = NULL;
    bool was_interrupted = true;

    for (size_t depth = 0; depth < FRAME_LIMIT; depth++) {
        uint64_t pc = values[arch->pc] & arch->address_mask;
        uint64_t sp = values[arch->sp];
        uint64_t instruction = pc - !was_interrupted;
        if (!mapping_holds(mapping, instruction))
            mapping = space_find(space, instruction);
        if (mapping || !depth)
            vec_push(chain, depth ? instruction + 1 : pc);
        if (!mapping)
            return depth && !pc && !was_interrupted ? STACK_WHOLE : STACK_NO_MAPPING;

        struct binary *binary = mapping->binary;
        bool is_generated = binary->key.kind == BINARY_JIT;
        const struct cfi_rule *rule =
            is_generated
                ? NULL
                : rule_cache_get(rules, binary, mapping_offset(mapping, instruction), arch);
        if (!rule && !is_generated)
            return binary->file ? STACK_NO_RULE : STACK_NO_BINARY;
        if (rule && rule->is_outermost)
            return STACK_WHOLE;

        machine->registers.known |= BIT(arch->pc);
        machine->read_past_stack = false;
        if (!(rule ? step_by_rule(machine, rule) : step_by_frame_pointer(machine)))
            return explain_failed_step(machine, sample);

        /* A handler returns to its trampoline's first instruction, which no call precedes. */
        bool is_signal_frame = rule && rule->is_signal_frame;
        vec_last(chain) += is_signal_frame && !was_interrupted;
        /* Only a function that has called nothing yet can do without stack. */
        if (!is_signal_frame && values[arch->sp] < sp + !was_interrupted)
            return STACK_BAD_RULE;
        was_interrupted = is_signal_frame;
    }
    return STACK_TOO_DEEP;
}

enum stack_end unwind(struct rule_cache *rules, const struct arch *arch,
                      const struct address_space *space, const struct perf_event_attr *attr,
                      const struct sample *sample, u64_vec *chain)
{
    arch = arch ? arch_of_sample(arch, sample) : NULL;
    if (!arch)
        return STACK_NO_RULE;
    struct machine machine = {
        .arch = arch,
        .registers = load_registers(arch, attr->sample_regs_user, sample->user_registers.values),
        .stack = sample->stack,
    };
    if (!machine_register(&machine, arch->sp, &machine.stack_address) ||
        !(machine.registers.known & BIT(arch->pc)))
        return STACK_BAD_RULE;
    return walk(rules, &machine, space, sample, chain);
}
