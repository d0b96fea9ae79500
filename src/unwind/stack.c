#include "unwind/stack.h"

struct walk {
    const struct tasks *tasks;
    const struct thread *thread;
    struct stack *stack;
    unsigned cpu_mode;
    bool at_first;                 /* the first address of a context is no return address */
    const struct mapping *mapping; /* the last one used; the next is often the same */
};

static inline void place(struct walk *walk, uint64_t address, bool is_after_call, struct frame *at)
{
    bool in_kernel = walk->cpu_mode == PERF_RECORD_MISC_KERNEL;
    uint64_t instruction = address - is_after_call;
    if (!mapping_holds(walk->mapping, instruction) &&
        (in_kernel || walk->cpu_mode == PERF_RECORD_MISC_USER))
        walk->mapping =
            space_find(in_kernel ? &walk->tasks->kernel : walk->thread->space, instruction);
    const struct mapping *mapping = walk->mapping;
    at->address = address;
    at->offset = mapping ? mapping_offset(mapping, instruction) : address;
    at->binary = mapping ? mapping->binary : NULL;
    at->is_after_call = mapping && is_after_call;
    at->names = NULL;
    enum code_role role = mapping ? mapping->role : CODE_ORDINARY;
    at->kind = in_kernel                  ? FRAME_KERNEL
               : role == CODE_INTERPRETED ? FRAME_INTERPRETED
                                          : FRAME_NATIVE;
    at->is_in_interpreter = role == CODE_INTERPRETER;
}

struct frame locate(const struct tasks *tasks, const struct thread *thread, unsigned cpu_mode,
                    uint64_t address)
{
    struct frame location;
    place(&(struct walk){.tasks = tasks, .thread = thread, .cpu_mode = cpu_mode}, address, false,
          &location);
    return location;
}

/* Fills the frame where it lies: building it aside and copying it takes three times as long. */
static inline void add(struct walk *walk, uint64_t address, bool is_after_call)
{
    struct stack *stack = walk->stack;
    vec_reserve(&stack->frames, 1);
    place(walk, address, is_after_call, &stack->frames.items[stack->frames.count++]);
}

static void enter(struct walk *walk, uint64_t context)
{
    walk->cpu_mode = context == (uint64_t)PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
                     : context == (uint64_t)PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
                                                              : PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    walk->at_first = true;
    walk->mapping = NULL;
}

static void add_chain(struct walk *walk, struct words chain, bool kernel_only)
{
    for (size_t i = 0; i < chain.count; i++) {
        uint64_t address = chain.items[i];
        if (kernel_only && address == (uint64_t)PERF_CONTEXT_USER)
            return;
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            enter(walk, address);
        } else {
            add(walk, address, !walk->at_first);
            walk->at_first = false;
        }
    }
}

/* Counts the addresses that end the chain and were the earlier stack's outer callers. */
static size_t count_same_callers(const frame_vec *earlier, struct words chain, bool are_after_calls)
{
    size_t count = 0;
    for (; count < MIN(earlier->count, chain.count); count++) {
        const struct frame *frame = &earlier->items[earlier->count - 1 - count];
        if (frame->address != chain.items[chain.count - 1 - count] || !frame->binary ||
            frame->is_after_call != are_after_calls || frame->kind == FRAME_KERNEL)
            break;
    }
    return count;
}

/* Most callers are the same from one sample to the next, and need not be placed again. */
static void keep_outer_frames(struct stack *stack, size_t count)
{
    vec_append(&stack->frames, stack->earlier.items + stack->earlier.count - count, count);
    stack->kept = count;
}

static void add_whole_chain(struct walk *walk, struct words chain)
{
    struct stack *stack = walk->stack;
    size_t same = count_same_callers(&stack->earlier, chain, true);
    add_chain(walk, (struct words){.items = chain.items, .count = chain.count - same}, false);
    if (!same)
        return;
    if (walk->cpu_mode != PERF_RECORD_MISC_USER || walk->at_first) {
        add_chain(walk, (struct words){.items = chain.items + chain.count - same, .count = same},
                  false);
        return;
    }
    keep_outer_frames(stack, same);
}

static void set_aside(struct stack *stack, const struct address_space *space)
{
    frame_vec spare = stack->earlier;
    stack->earlier = stack->frames;
    stack->frames = spare;
    if (stack->space_version != space->version)
        stack->earlier.count = 0;
    stack->space_version = space->version;
    stack->frames.count = stack->kept = 0;
}

static bool has_branch_calls(const struct perf_event_attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
           attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

static void add_branch_calls(struct walk *walk, const struct sample *sample)
{
    enter(walk, (uint64_t)PERF_CONTEXT_USER);
    bool in_user = record_cpu_mode(sample->misc) == PERF_RECORD_MISC_USER;
    add(walk, in_user ? sample->ip : sample->branches.items[0].to, false);
    for (size_t i = 0; i < sample->branches.count; i++)
        add(walk, sample->branches.items[i].from, false);
}

static void add_unwound(struct stack_finder *finder, struct walk *walk,
                        const struct perf_event_attr *attr, const struct sample *sample)
{
    struct stack *stack = walk->stack;
    struct unwind_input input = {
        .arch = finder->arch, .space = walk->thread->space, .attr = attr, .sample = sample};
    stack->end = unwind(&finder->rules, &input, &stack->unwound);
    enter(walk, (uint64_t)PERF_CONTEXT_USER);
    vec_reserve(&stack->addresses, stack->unwound.count);
    /* An unwound caller is shown by its call, which ends just before the return address. */
    for (size_t i = 0; i < stack->unwound.count; i++)
        stack->addresses.items[i] = stack->unwound.items[i].pc - (i > 0);
    struct words chain = {.items = stack->addresses.items, .count = stack->unwound.count};
    size_t same = count_same_callers(&stack->earlier, chain, false);
    for (size_t i = 0; i < chain.count - same; i++)
        add(walk, chain.items[i], false);
    keep_outer_frames(stack, same);
}

static bool ends_in_truncation_mark(struct words chain)
{
    uint64_t last = chain.count ? chain.items[chain.count - 1] : 0;
    return last > TRUNCATION_MARK_BASE && last < TRUNCATION_MARK_LIMIT;
}

enum stack_end chain_end(const struct perf_event_attr *attr, struct words chain,
                         bool has_truncation_marks)
{
    if (has_truncation_marks && ends_in_truncation_mark(chain)) {
        uint64_t end = chain.items[chain.count - 1] - TRUNCATION_MARK_BASE;
        return end < STACK_END_COUNT ? (enum stack_end)end : STACK_BAD_RULE;
    }
    size_t limit = attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH;
    size_t frames = 0;
    for (size_t i = 0; chain.count >= limit && i < chain.count; i++)
        frames += chain.items[i] < (uint64_t)PERF_CONTEXT_MAX;
    return frames == limit ? STACK_TOO_DEEP : STACK_WHOLE;
}

void stack_find(struct stack_finder *finder, const struct thread *thread,
                const struct perf_event_attr *attr, const struct sample *sample,
                struct stack *stack)
{
    struct walk walk = {.tasks = finder->tasks,
                        .thread = thread,
                        .stack = stack,
                        .cpu_mode = PERF_RECORD_MISC_USER,
                        .at_first = true};
    struct words chain = sample->chain;
    bool from_branches = has_branch_calls(attr) && sample->branches.count;
    bool from_bytes = sample_can_be_unwound(sample);
    set_aside(stack, thread->space);
    stack->end = chain_end(attr, chain, finder->reads_truncation_marks);
    chain.count -= finder->reads_truncation_marks && ends_in_truncation_mark(chain);

    if (from_branches || from_bytes)
        add_chain(&walk, chain, true);
    else
        add_whole_chain(&walk, chain);
    if (from_branches)
        add_branch_calls(&walk, sample);
    else if (from_bytes)
        add_unwound(finder, &walk, attr, sample);

    if (!stack->frames.count)
        vec_push(&stack->frames,
                 locate(finder->tasks, thread, record_cpu_mode(sample->misc), sample->ip));
}

void stack_add_innermost(struct stack *stack, struct frame frame)
{
    frame_vec *frames = &stack->frames;
    vec_reserve(frames, 1);
    memmove(frames->items + 1, frames->items, frames->count++ * sizeof frame);
    frames->items[0] = frame;
}

void stack_free(struct stack *stack)
{
    vec_free(&stack->frames);
    vec_free(&stack->unwound);
    vec_free(&stack->addresses);
    vec_free(&stack->earlier);
}

bool attr_has_stacks(const struct perf_event_attr *attr)
{
    bool has_chain_in_payload = attr->type == PERF_TYPE_SOFTWARE &&
                                attr->config == PERF_COUNT_SW_BPF_OUTPUT && attr->sample_max_stack;
    return attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ||
           has_branch_calls(attr) || has_chain_in_payload;
}

bool attr_tells_stack_ends(const struct perf_event_attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_STACK_USER ||
           attr->sample_max_stack == UNWOUND_MAX_STACK;
}
