#include "unwind/unwind.h"

#include "unwind/guess.h"

/* No frame is this large, so an address this far from the copy is on another stack. */
#define OTHER_STACK_DISTANCE (16 * MIB)

#define STACK_FETCH_SIZE (2 * KIB)
#define CACHE_LINE_SIZE 64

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

struct walk {
    struct rule_cache *rules;
    const struct unwind_input *input;
    struct memory_span copy; /* the kernel's */
    native_frame_vec *frames;
    uint64_t fetched;      /* the address up to which the stack is prefetched */
    size_t count_at_guess; /* of the frames, before the last step without tables; or 0 */
};

static struct memory_span find_memory(void *context, uint64_t address, size_t size)
{
    const struct walk *walk = context;
    return span_holds(walk->copy, address, size) ? walk->copy
                                                 : memory_find(walk->input->memory, address, size);
}

/* Each frame leads to the next, which would mean a wait for memory at every one. */
static void fetch_ahead(struct walk *walk, struct memory_span span, uint64_t sp)
{
    if (!span_holds(span, sp, 1) || sp + STACK_FETCH_SIZE / 2 <= walk->fetched)
        return;
    size_t used = sp - span.address;
    size_t at = MAX(walk->fetched, sp) - span.address;
    for (; at < MIN(span.bytes.size, used + STACK_FETCH_SIZE); at += CACHE_LINE_SIZE)
        __builtin_prefetch(span.bytes.data + at);
    walk->fetched = span.address + at;
}

static bool read_past_copy(const struct walk *walk, const struct machine *machine)
{
    return machine->missing && machine->missing >= walk->copy.address;
}

static enum stack_end explain_short_copy(const struct sample *sample)
{
    return sample->stack.size < sample->stack_space ? STACK_COPY_FAILED : STACK_COPY_TOO_SMALL;
}

static enum stack_end explain_failed_step(const struct walk *walk, const struct machine *machine,
                                          uint64_t sp)
{
    if (sp - walk->copy.address > OTHER_STACK_DISTANCE)
        return STACK_SWITCHED;
    return read_past_copy(walk, machine) ? explain_short_copy(walk->input->sample) : STACK_BAD_RULE;
}

/* Returns STACK_WHOLE if the walk can go on. */
static enum stack_end step_without_tables(struct walk *walk, struct machine *machine,
                                          const struct cfi_rule *rule, const struct binary *binary,
                                          struct binary *callee)
{
    const uint64_t *values = machine->registers.values;
    if (rule && rule->origin == RULE_ON_OTHER_STACK)
        return STACK_SWITCHED;
    if (rule && (!binary->file || binary->problem))
        return STACK_NO_BINARY;
    if (step_by_guess(machine, &(struct guess){.rules = walk->rules,
                                               .space = walk->input->space,
                                               .rule = rule,
                                               .callee = callee})) {
        walk->count_at_guess = walk->frames->count;
        return STACK_WHOLE;
    }
    /* A frame pointer that is none often points above the copy too, but not just above it. */
    bool is_near = (rule && rule->origin == RULE_FROM_CODE) ||
                   values[machine->arch->fp] - values[machine->arch->sp] <= UINT16_MAX;
    if (read_past_copy(walk, machine) && is_near)
        return explain_short_copy(walk->input->sample);
    return rule ? STACK_NO_RULE : STACK_NO_FRAME_POINTER;
}

static enum stack_end walk_frames(struct walk *walk, struct machine *machine)
{
    const struct arch *arch = machine->arch;
    uint64_t *values = machine->registers.values;
    native_frame_vec *frames = walk->frames;
    const struct mapping *mapping = NULL;
    struct binary *callee = NULL; /* none for a frame that was interrupted */

    for (size_t depth = 0; depth < FRAME_LIMIT; depth++) {
        uint64_t pc = values[arch->pc] & arch->address_mask;
        uint64_t sp = values[arch->sp];
        fetch_ahead(walk, machine->span, sp);
        bool is_in_call = callee;
        uint64_t instruction = pc - is_in_call;
        if (!mapping_holds(mapping, instruction))
            mapping = space_find(walk->input->space, instruction);
        if (mapping || !depth)
            vec_push(frames, (struct native_frame){.pc = depth ? instruction + 1 : pc, .sp = sp});
        if (!mapping)
            return !pc && is_in_call ? STACK_WHOLE : STACK_NO_MAPPING;

        struct binary *binary = mapping->binary;
        const struct cfi_rule *rule =
            binary->key.kind == BINARY_JIT
                ? NULL
                : rule_cache_get(walk->rules, binary, mapping_offset(mapping, instruction),
                                 is_in_call, arch);
        /* No call precedes the start of a coroutine's root, or of a signal's trampoline. */
        bool is_signal_frame = rule && rule->is_signal_frame;
        vec_last(frames).pc += is_in_call && rule && (is_signal_frame || rule->is_planted);
        if (rule && rule->is_outermost)
            return STACK_WHOLE;

        machine->registers.known |= BIT(arch->pc);
        machine->missing = 0;
        if (!rule || rule->origin != RULE_FROM_TABLES) {
            enum stack_end end = step_without_tables(walk, machine, rule, binary, callee);
            if (end != STACK_WHOLE)
                return end;
        } else if (!machine_step(machine, rule)) {
            return explain_failed_step(walk, machine, sp);
        }
        /* Only a function that has called nothing yet can do without stack. */
        if (!is_signal_frame && values[arch->sp] < sp + is_in_call)
            return STACK_BAD_RULE;
        callee = is_signal_frame ? NULL : binary;
    }
    return STACK_TOO_DEEP;
}

enum stack_end unwind(struct rule_cache *rules, const struct unwind_input *input,
                      native_frame_vec *frames)
{
    const struct sample *sample = input->sample;
    const struct arch *arch = input->arch ? arch_of_sample(input->arch, sample) : NULL;
    frames->count = 0;
    if (!arch)
        return STACK_NO_RULE;
    struct walk walk = {
        .rules = rules, .input = input, .copy.bytes = sample->stack, .frames = frames};
    struct machine machine = {
        .arch = arch,
        .registers =
            load_registers(arch, input->attr->sample_regs_user, sample->user_registers.values),
        .memory = {.find = find_memory, .context = &walk},
    };
    if (!machine_register(&machine, arch->sp, &walk.copy.address) ||
        !(machine.registers.known & BIT(arch->pc)))
        return STACK_BAD_RULE;
    machine.span = walk.copy;

    enum stack_end end = walk_frames(&walk, &machine);
    if (!walk.count_at_guess || (end != STACK_BAD_RULE && end != STACK_NO_MAPPING))
        return end;
    /* What the last guess led to makes no sense, so it was wrong. */
    frames->count = walk.count_at_guess;
    return STACK_NO_RULE;
}
