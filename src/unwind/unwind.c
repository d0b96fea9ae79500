#include "unwind/unwind.h"

#include "unwind/diagnosis.h"
#include "unwind/go.h"
#include "unwind/guess.h"

/* No frame is this large, so an address this far from the copy is on another stack. */
#define OTHER_STACK_DISTANCE (16 * MIB)

#define RED_ZONE_SIZE 128

/* How much is searched for callers above a doubtful root, and how many frames are no accident. */
#define SEARCHED_WORDS 1024
#define SEARCHED_STARTS 16
#define CONVINCING_FRAMES 8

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

uint64_t sampled_first_argument(const struct perf_event_attr *attr, const struct sample *sample)
{
    uint64_t bit = arch_is_x86(arch_of_host()) ? BIT(5) : BIT(0);
    size_t index = (size_t)__builtin_popcountll(attr->sample_regs_user & (bit - 1));
    struct words values = sample->user_registers.values;
    return attr->sample_regs_user & bit && index < values.count ? values.items[index] : 0;
}

struct registers sampled_registers(const struct arch *arch, const struct perf_event_attr *attr,
                                   const struct sample *sample)
{
    return load_registers(arch, attr->sample_regs_user, sample->user_registers.values);
}

uint64_t sampled_stack_pointer(const struct arch *arch, const struct perf_event_attr *attr,
                               const struct sample *sample)
{
    return sampled_registers(arch, attr, sample).values[arch->sp];
}

struct walk {
    struct rule_cache *rules;
    const struct unwind_input *input;
    struct memory_span copy; /* the kernel's */
    native_frame_vec *frames;
    uint64_t fetched;      /* the address up to which the stack is prefetched */
    struct binary *callee; /* of the current frame; none if that was interrupted */
    bool is_in_prologue;   /* the current frame has made a call before taking any stack */
    bool has_doubtful_root;
    struct go_walk go;
    struct stack_clues clues;

    /* Before the last step that was a guess: the number of frames, or 0, and what kept the tables
     * from making it. */
    size_t count_at_guess;
    struct binary *binary_at_guess;
    bool had_rule_at_guess;
};

static struct memory_span find_memory(void *context, uint64_t address, size_t size)
{
    struct walk *walk = context;
    walk->fetched = 0;
    if (span_holds(walk->copy, address, size))
        return walk->copy;
    struct memory_span span = memory_find(walk->input->memory, address, size);
    walk->clues.went_beyond_copy |= span.bytes.size > 0;
    return span;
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

static enum stack_end explain_missing_rule(const struct walk *walk, const struct binary *binary)
{
    return binary->key.kind == BINARY_JIT ? diagnose_generated_code(walk->input->space)
                                          : rule_cache_diagnose(walk->rules, binary);
}

static struct guess guess_for(const struct walk *walk, const struct cfi_rule *rule)
{
    return (struct guess){
        .rules = walk->rules, .space = walk->input->space, .rule = rule, .callee = walk->callee};
}

static void remember_guess(struct walk *walk, struct binary *binary, bool had_rule)
{
    walk->count_at_guess = walk->frames->count;
    walk->binary_at_guess = binary;
    walk->had_rule_at_guess = had_rule;
}

static enum generated_step step_by_runtime(struct walk *walk, struct machine *machine)
{
    struct generated_code code = walk->input->generated;
    struct generated_frame frame = {
        .machine = machine, .is_in_call = walk->callee, .frames = walk->frames};
    return code.step ? code.step(code.context, &frame) : GENERATED_FOREIGN;
}

/* Each kind of step returns STACK_WHOLE if the walk can go on. */
static enum stack_end step_without_tables(struct walk *walk, struct machine *machine,
                                          const struct cfi_rule *rule, struct binary *binary)
{
    const uint64_t *values = machine->registers.values;
    if (rule && rule->origin == RULE_ON_OTHER_STACK)
        return STACK_SWITCHED;
    enum generated_step by_runtime = step_by_runtime(walk, machine);
    if (by_runtime == GENERATED_LEFT)
        return STACK_WHOLE;
    if (by_runtime == GENERATED_STUCK)
        return read_past_copy(walk, machine) ? explain_short_copy(walk->input->sample)
                                             : STACK_UNPROVED;
    if (rule && (!binary->file || binary->problem))
        return STACK_NO_BINARY;
    struct guess guess = guess_for(walk, rule);
    if (step_by_guess(machine, &guess)) {
        remember_guess(walk, binary, false);
        return STACK_WHOLE;
    }
    /* A frame pointer that is none often points above the copy too, but not just above it. */
    bool is_near = (rule && rule->origin == RULE_FROM_CODE) ||
                   values[machine->arch->fp] - values[machine->arch->sp] <= UINT16_MAX;
    if (read_past_copy(walk, machine) && is_near)
        return explain_short_copy(walk->input->sample);
    return explain_missing_rule(walk, binary);
}

static enum stack_end step_by_tables(struct walk *walk, struct machine *machine,
                                     const struct cfi_rule *rule, struct binary *binary)
{
    uint64_t sp = machine->registers.values[machine->arch->sp];
    uint64_t known = machine->registers.known;
    if (machine_step(machine, rule))
        return STACK_WHOLE;
    struct guess guess = guess_for(walk, rule);
    if (!rule->cfa.expression && rule->cfa_register < REGISTER_LIMIT &&
        !(known & BIT(rule->cfa_register)))
        return step_by_frame_size(machine, &guess) ? STACK_WHOLE
                                                   : explain_failed_step(walk, machine, sp);
    bool needs_red_zone =
        rule->cfa.expression && machine->missing < sp && sp - machine->missing <= RED_ZONE_SIZE;
    if (!needs_red_zone)
        return explain_failed_step(walk, machine, sp);
    if (!step_from_red_zone(machine, &guess))
        return STACK_BAD_RULE;
    remember_guess(walk, binary, true);
    return STACK_WHOLE;
}

static enum stack_end step(struct walk *walk, struct machine *machine, const struct cfi_rule *rule,
                           struct binary *binary)
{
    const struct arch *arch = machine->arch;
    uint64_t sp = machine->registers.values[arch->sp];
    machine->registers.known |= BIT(arch->pc);
    machine->missing = 0;
    /* Only a function that has called nothing yet, or Go's morestack(), can do without stack. */
    uint64_t least_sp = sp + (walk->callee && !walk->is_in_prologue);
    walk->is_in_prologue = rule && rule->origin == RULE_GO_MORE_STACK;
    if (rule && is_go_switch(rule)) {
        walk->clues.has_go_callback |= rule->origin == RULE_GO_CALLBACK;
        return go_step(&walk->go, machine, rule);
    }
    enum stack_end end = rule && rule->origin == RULE_FROM_TABLES
                             ? step_by_tables(walk, machine, rule, binary)
                             : step_without_tables(walk, machine, rule, binary);
    if (rule && rule->is_signal_frame) {
        walk->clues.interrupted_sp_at = arch_interrupted_sp_at(arch, sp);
        return end;
    }
    return end == STACK_WHOLE && machine->registers.values[arch->sp] < least_sp ? STACK_BAD_RULE
                                                                                : end;
}

/* The kernel maps a uretprobe's trampoline into the last page, on x86-64 or on arm64. */
static bool is_return_probe(uint64_t pc)
{
    return pc == UINT64_C(0x7fffffffe000) || pc == UINT64_C(0xfffffffff000);
}

static enum stack_end end_outside_code(struct walk *walk, uint64_t pc)
{
    if (!walk->callee)
        return STACK_NO_MAPPING;
    if (is_return_probe(pc))
        return STACK_RETURN_PROBE;
    walk->has_doubtful_root = !pc;
    return pc ? STACK_BAD_RETURN : STACK_WHOLE;
}

static enum stack_end walk_frames(struct walk *walk, struct machine *machine)
{
    const struct arch *arch = machine->arch;
    uint64_t *values = machine->registers.values;
    native_frame_vec *frames = walk->frames;
    const struct mapping *mapping = NULL;
    const struct cfi_rule *rule = NULL;
    uint64_t last_call = UINT64_MAX;

    while (frames->count < FRAME_LIMIT) {
        uint64_t pc = values[arch->pc] & arch->address_mask;
        uint64_t sp = values[arch->sp];
        fetch_ahead(walk, machine->span, sp);
        bool is_first = !frames->count;
        bool is_in_call = walk->callee;
        uint64_t instruction = pc - is_in_call;
        if (!mapping_holds(mapping, instruction))
            mapping = space_find(walk->input->space, instruction);
        if (mapping || is_first)
            vec_push(frames, (struct native_frame){.pc = instruction + !is_first, .sp = sp});
        if (!mapping)
            return end_outside_code(walk, pc);

        struct binary *binary = mapping->binary;
        /* Deep stacks are mostly recursion. */
        if (!is_in_call || instruction != last_call)
            rule = binary->key.kind == BINARY_JIT
                       ? NULL
                       : rule_cache_get(walk->rules, binary, mapping_offset(mapping, instruction),
                                        is_in_call, arch);
        last_call = is_in_call ? instruction : UINT64_MAX;
        /* No call precedes the start of a coroutine's root, or of a signal's trampoline. */
        bool is_signal_frame = rule && rule->is_signal_frame;
        vec_last(frames).pc += is_in_call && rule && (is_signal_frame || rule->is_planted);
        if (rule && (rule->is_outermost || go_is_outermost(&walk->go, rule))) {
            walk->has_doubtful_root = rule->origin == RULE_MISSING;
            return STACK_WHOLE;
        }

        enum stack_end end = step(walk, machine, rule, binary);
        if (end != STACK_WHOLE)
            return end;
        walk->callee = is_signal_frame ? NULL : binary;
    }
    return STACK_TOO_DEEP;
}

/* A coroutine's stack may end with 0 or a function's address in place of a return address, but a
 * wrong rule finds those too. Then the true callers still lie above, and lead to a sure root,
 * which those of a neighbouring coroutine do not. */
static bool has_callers_above(const struct walk *walk, struct machine machine)
{
    struct guess guess = guess_for(walk, NULL);
    size_t count = walk->frames->count;
    size_t budget = SEARCHED_WORDS;
    bool found = false;
    for (int start = 0;
         !found && start < SEARCHED_STARTS && skip_to_return_address(&machine, &guess, &budget);
         start++) {
        struct walk trial = *walk;
        struct machine copy = machine;
        enum stack_end end = walk_frames(&trial, &copy);
        bool runs_off_copy = end == STACK_COPY_TOO_SMALL || end == STACK_COPY_FAILED;
        found = end == STACK_WHOLE
                    ? !trial.has_doubtful_root
                    : runs_off_copy && walk->frames->count >= count + CONVINCING_FRAMES;
        walk->frames->count = count;
    }
    return found;
}

static enum stack_end walk_and_check(struct walk *walk, struct machine *machine)
{
    enum stack_end end = walk_frames(walk, machine);
    if (walk->has_doubtful_root && has_callers_above(walk, *machine)) {
        walk->frames->count -=
            (machine->registers.values[machine->arch->pc] & machine->arch->address_mask) != 0;
        end = STACK_BAD_RETURN;
    }
    if (!walk->count_at_guess || (end != STACK_BAD_RULE && end != STACK_BAD_RETURN))
        return end;
    /* What the last guess led to makes no sense, so it was wrong. */
    walk->frames->count = walk->count_at_guess;
    return walk->had_rule_at_guess ? end : explain_missing_rule(walk, walk->binary_at_guess);
}

static uint64_t find_go_descriptor(const struct walk *walk, const struct machine *machine)
{
    uint64_t instruction = vec_last(walk->frames).pc - (walk->frames->count > 1);
    const struct mapping *mapping = space_find(walk->input->space, instruction);
    uint64_t descriptor = 0;
    if (mapping &&
        rule_cache_is_go(walk->rules, mapping->binary, mapping_offset(mapping, instruction)))
        machine_register(machine, go_register(machine->arch), &descriptor);
    return descriptor;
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
    if (input->go)
        walk.go = (struct go_walk){.thread = *input->go, .knows_thread = true};

    enum stack_end end = walk_and_check(&walk, &machine);
    if (input->clues) {
        *input->clues = walk.clues;
        input->clues->go_descriptor = end == STACK_WHOLE ? 0 : find_go_descriptor(&walk, &machine);
    }
    return end;
}
