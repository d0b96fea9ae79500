/* Finds a thread's states among those of the interpreters. It has one for each that it is running
 * in, and a thread that C code has started may get a new one for every call. */
#include "runtimes/python/python.h"

#include "runtimes/python/detect.h"
#include "runtimes/python/frames.h"
#include "runtimes/python/scopes.h"

#define STATE_LIMIT 16384

enum c_library { GLIBC, MUSL };

/* Where glibc's and musl's pthread_t have the thread's id. Python itself keeps that only from 3.11,
 * and at first not across a fork. */
#ifdef __aarch64__
static const uint16_t tid_offsets[] = {[GLIBC] = 0xd0, [MUSL] = 0x20};
#else
static const uint16_t tid_offsets[] = {[GLIBC] = 0x2d0, [MUSL] = 0x30};
#endif

struct python_thread {
    const struct python_layout *layout;
    uint64_t runtime;
    int32_t tid;
    uint16_t tid_offset;
    uint64_t pthread;            /* or 0, until it is known */
    uint64_t interpreter, state; /* in which it last had frames */
    struct code_cache codes;
};

static void *attach(const struct runtime_thread_options *options)
{
    const struct python_details *details = options->binary->details;
    struct python_thread thread = {
        .layout = &details->layout,
        .runtime = details->runtime + options->load_bias,
        .tid = options->tid,
        .codes = {.runtime = &python_runtime, .functions = options->functions}};
    return xmemdup(&thread, sizeof thread);
}

static void detach(void *context)
{
    struct python_thread *thread = context;
    code_cache_clear(&thread->codes);
    free(thread);
}

static bool owns_state(struct python_thread *thread, const struct python_memory *python,
                       uint64_t state)
{
    uint64_t pthread = python_field(python, state, thread->layout->thread.thread_id);
    for (size_t i = 0; pthread && !thread->pthread && i < COUNT_OF(tid_offsets); i++) {
        thread->tid_offset = tid_offsets[i];
        if ((int32_t)python_field(python, pthread, thread->tid_offset) == thread->tid)
            thread->pthread = pthread;
    }
    return pthread && pthread == thread->pthread;
}

/* The newest interpreter comes first, and is the one that the others have called. */
static bool search_states(struct python_thread *thread, const struct python_memory *python,
                          uint64_t interpreter, struct interpreted_stack *stack)
{
    const struct python_layout *layout = thread->layout;
    size_t steps = 0;
    for (; interpreter && steps++ < STATE_LIMIT;
         interpreter = python_field(python, interpreter, layout->interpreter.next)) {
        uint64_t state = python_field(python, interpreter, layout->interpreter.threads_head);
        for (; state && steps++ < STATE_LIMIT;
             state = python_field(python, state, layout->thread.next)) {
            size_t before = stack->frames.count;
            if (!owns_state(thread, python, state))
                continue;
            if (!python_walk_frames(python, &thread->codes, state, stack))
                return false;
            if (!before && stack->frames.count) {
                thread->interpreter = interpreter;
                thread->state = state;
            }
            /* One without frames may be meant for a thread that this one is starting. */
            if (stack->frames.count > before)
                break;
        }
    }
    return steps <= STATE_LIMIT;
}

static void check_gil(const struct python_thread *thread, const struct python_memory *python,
                      uint64_t futex, struct interpreted_stack *stack)
{
    const struct python_layout *layout = thread->layout;
    uint64_t gil = layout->runtime.gil
                       ? thread->runtime + layout->runtime.gil
                       : python_field(python, thread->interpreter, layout->interpreter.gil);
    uint64_t end = gil + layout->gil_size;
    struct lock lock = {.address = end - PYTHON_GIL_LOCKED_OFFSET,
                        .layout = thread->pthread ? LOCK_POINTS_TO_OWNER : LOCK_WITHOUT_OWNER,
                        .pointer = end - PYTHON_GIL_HOLDER_OFFSET,
                        .offsets = {layout->thread.thread_id, (uint16_t)thread->tid_offset}};
    if (thread->pthread && thread->tid_offset == tid_offsets[MUSL]) {
        lock.musl_conditions[0] = end - PYTHON_GIL_FREE_OFFSET;
        lock.musl_conditions[1] = end - PYTHON_GIL_TAKEN_OFFSET;
    }
    stack->waits_for_lock =
        gil && (futex - gil < layout->gil_size || lock_has_futex(&lock, futex, python->memory));
    if (stack->waits_for_lock)
        stack->awaited_lock = lock;
}

static bool read_stack(void *context, const struct runtime_reading *reading,
                       struct interpreted_stack *stack)
{
    struct python_thread *thread = context;
    const struct python_layout *layout = thread->layout;
    struct python_memory python = {.memory = reading->memory, .layout = layout};
    if (!reading->may_be_in_interpreter && !thread->state)
        return true;
    code_cache_begin_walk(&thread->codes);
    uint64_t newest = python_field(&python, thread->runtime, layout->runtime.interpreters_head);
    bool is_as_before = thread->state && newest == thread->interpreter &&
                        !python_field(&python, newest, layout->interpreter.next) &&
                        owns_state(thread, &python, thread->state) &&
                        python_walk_frames(&python, &thread->codes, thread->state, stack) &&
                        stack->frames.count;
    if (!is_as_before) {
        stack->frames.count = thread->state = 0;
        thread->interpreter = newest;
        if (!search_states(thread, &python, newest, stack))
            return false;
    }
    if (reading->futex)
        check_gil(thread, &python, reading->futex, stack);
    return true;
}

const struct runtime python_runtime = {
    .name = "Python",
    .unknown_function = "[unknown Python]",
    .unknown_file = "[Python]",
    .detect = python_detect,
    .attach = attach,
    .detach = detach,
    .read = read_stack,
    .qualify = python_qualify,
};
