#include "record/outer_stacks/thread_stacks.h"

#include "base/clock.h"
#include "base/io.h"
#include "host/thread_stack.h"

/* Finding a stack takes longer than a read should, so it is not tried anew at every sample. */
#define ASKING_INTERVAL (100 * NS_PER_MS)
/* Calls of the vDSO and Go's signal handler leave the goroutine's stack pointer within this. */
#define SAVED_POINTER_DISTANCE (4 * KIB)

/* One thread at one sample. */
struct reading {
    struct paused_thread *thread;
    struct thread_stacks *stacks;
    struct memory_span copy; /* the kernel's, which starts at the stack pointer */
    struct snapshot *snapshot;
};

static uint64_t end_of(struct memory_span span)
{
    return span.address + span.bytes.size;
}

static bool is_on_own_stack(const struct thread_stacks *stacks, uint64_t pointer)
{
    return pointer >= stacks->lowest && pointer < stacks->top;
}

static bool find_own_stack(struct paused_thread *thread, uint64_t pointer)
{
    struct thread_stacks *stacks = thread->state;
    if (is_on_own_stack(stacks, pointer))
        return true;
    uint64_t now = monotonic_ns();
    bool may_have_grown = stacks->top - pointer <= PAUSED_COPY_LIMIT;
    if (!may_have_grown && now - stacks->asked_in_vain_at < ASKING_INTERVAL)
        return false;
    int memory = thread_open_memory(thread->tid);
    uint64_t top = memory < 0 ? 0 : thread_stack_top(thread->tid, memory, pointer);
    close_fd(&memory);
    if (top) {
        stacks->lowest = pointer;
        stacks->top = top;
    } else {
        stacks->asked_in_vain_at = now;
    }
    return top;
}

static bool find_interrupted_sp(const struct thread_stacks *stacks, struct memory_span copy,
                                uint64_t *sp)
{
    if (!span_holds(copy, stacks->interrupted_sp_at, sizeof *sp))
        return false;
    memcpy(sp, span_at(copy, stacks->interrupted_sp_at), sizeof *sp);
    return !span_holds(copy, *sp, 1);
}

static bool is_within_reach(struct paused_thread *thread, uint64_t sp)
{
    const struct thread_stacks *stacks = thread->state;
    return find_own_stack(thread, sp) && stacks->top - sp <= PAUSED_COPY_LIMIT &&
           sp > stacks->too_deep_from;
}

bool thread_stacks_go_beyond(struct paused_thread *thread, struct full_copy copy)
{
    const struct thread_stacks *stacks = thread->state;
    return is_within_reach(thread, copy.start) && stacks->top > copy.end;
}

bool thread_stacks_learn(struct paused_thread *thread, struct memory_span copy, enum stack_end end,
                         const struct stack_clues *clues)
{
    struct thread_stacks *stacks = thread->state;
    if (end == STACK_TOO_DEEP) {
        stacks->too_deep_from = is_on_own_stack(stacks, copy.address) ? copy.address : 0;
        return false;
    }
    if (clues->go_descriptor) {
        stacks->has_go_callbacks |= clues->has_go_callback;
        if (!stacks->go.m)
            go_find_anchor(paused_thread_memory(thread), clues->go_descriptor, thread->tid,
                           &stacks->go);
        return stacks->go.m;
    }
    uint64_t sp = copy.address;
    stacks->interrupted_sp_at = clues->interrupted_sp_at ?: stacks->interrupted_sp_at;
    if (clues->interrupted_sp_at && !find_interrupted_sp(stacks, copy, &sp))
        sp = copy.address;
    return is_within_reach(thread, sp);
}

static void copy_range(const struct reading *reading, uint64_t start, uint64_t end)
{
    if (start >= reading->copy.address && start <= end_of(reading->copy))
        start = end_of(reading->copy);
    paused_thread_copy(reading->thread, start, end, reading->snapshot);
}

static void copy_own_stack(const struct reading *reading, bool is_copy_full)
{
    const struct thread_stacks *stacks = reading->stacks;
    uint64_t sp;
    if (!find_interrupted_sp(stacks, reading->copy, &sp) || !find_own_stack(reading->thread, sp)) {
        sp = reading->copy.address;
        if (!is_copy_full && !is_on_own_stack(stacks, sp))
            return;
    }
    if (!is_within_reach(reading->thread, sp))
        return;
    /* A read is proved only once the thread is open, and one that is this deep may soon need it. */
    if (stacks->top - sp > reading->copy.bytes.size / 2)
        paused_thread_open(reading->thread);
    copy_range(reading, sp, stacks->top);
}

static void lower_to(uint64_t *lowest, uint64_t pointer, uint64_t start)
{
    if (pointer >= start && pointer < *lowest)
        *lowest = pointer;
}

/* The lowest pointer into a stack that the thread has left. Without one, the stack's end. */
static uint64_t find_way_back(const struct reading *reading, const struct sample *sample,
                              uint64_t start, uint64_t end)
{
    uint64_t lowest = end;
    for (size_t i = 0; i < sample->user_registers.values.count; i++)
        lower_to(&lowest, sample->user_registers.values.items[i], start);
    struct cursor words = cursor_over(reading->copy.bytes.data,
                                      MIN(reading->copy.bytes.size, SAVED_POINTER_DISTANCE));
    while (words.left >= sizeof(uint64_t))
        lower_to(&lowest, cursor_u64(&words), start);
    return lowest;
}

static void copy_goroutine(const struct reading *reading, const struct sample *sample,
                           const struct go_thread *go)
{
    uint64_t start = reading->copy.address;
    if (start < go->stack_start || start >= go->stack_end) {
        start = find_way_back(reading, sample, go->stack_start, go->stack_end);
        lower_to(&start, go->sp, go->stack_start);
    }
    copy_range(reading, start, go->stack_end);
}

/* For a thread that C started, Go only estimates where its stack is. */
static void copy_system_stack(const struct reading *reading, const struct sample *sample,
                              const struct go_stacks *go)
{
    const struct thread_stacks *stacks = reading->stacks;
    uint64_t start = reading->copy.address;
    if (start >= go->thread.stack_start && start < go->thread.stack_end) {
        if (!stacks->has_go_callbacks)
            return;
        start = go->thread.system_sp;
    } else if (start < go->system_start || start >= go->system_end) {
        start = find_way_back(reading, sample, go->system_start, go->system_end);
    }
    bool is_own = stacks->has_go_callbacks && find_own_stack(reading->thread, start);
    if (is_own || (start >= go->system_start && start < go->system_end))
        copy_range(reading, start, is_own ? stacks->top : go->system_end);
}

static bool copy_go_stacks(const struct reading *reading, const struct sample *sample)
{
    struct go_anchor *anchor = &reading->stacks->go;
    struct go_stacks go;
    if (!anchor->m)
        return false;
    enum go_reading outcome =
        go_read_stacks(paused_thread_memory(reading->thread), anchor, sample->tid, &go);
    if (outcome == GO_THREAD_GONE)
        *anchor = (struct go_anchor){0};
    if (outcome != GO_READ)
        return false;
    pack_bytes(&reading->snapshot->findings, &go.thread, sizeof go.thread);
    copy_goroutine(reading, sample, &go.thread);
    copy_system_stack(reading, sample, &go);
    return true;
}

void thread_stacks_copy(struct paused_thread *thread, const struct record *record,
                        struct snapshot *snapshot)
{
    const struct sample *sample = &record->sample;
    if (!sample_can_be_unwound(sample))
        return;
    uint64_t sp = sampled_stack_pointer(arch_of_host(), &record->event->attr, sample);
    struct reading reading = {.thread = thread,
                              .stacks = thread->state,
                              .copy = {.address = sp, .bytes = sample->stack},
                              .snapshot = snapshot};
    if (!copy_go_stacks(&reading, sample))
        copy_own_stack(&reading, sample->stack.size == sample->stack_space);
}
