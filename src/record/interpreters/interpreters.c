#include "record/interpreters/interpreters.h"
#include "host/namespaces.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/pack.h"
#include "host/namespaces.h"
#include "runtimes/prefetcher.h"
#include "session/tally.h"
#include "unwind/unwind.h"

#include <sys/timerfd.h>
#include <unistd.h>

/* A command is often an interpreter, which reaches its program before the first ordinary drain. */
#define EARLY_INTERVAL (3 * NS_PER_MS)
#define EARLY_DRAINS 2
/* Where one has run, the next is likely, and readers tell the drain of it at once. */
#define LINGERING_TIME NS_PER_S
#define ALERTS_FOR_THREAD 4

struct interpreters {
    struct same_cpu *same_cpu;
    struct same_cpu_client *client;
    struct interpreter_processes processes;
    struct function_table functions;
    atomic_bool were_met, are_urgent;

    int timer;
    atomic_bool is_timer_set;
    unsigned early_drains;
    uint64_t needed_until;

    atomic_uint_least64_t known, unknown;
    const struct runtime *_Atomic unknown_in;
};

struct thread_state {
    const struct runtime *runtime; /* NULL until it is attached */
    void *attached;
    uint64_t process_number;
    unsigned alerts;
    struct prefetcher memory;
    struct interpreted_stack stack;
};

/* The frames follow. */
struct findings {
    bool is_too_deep, waits_for_lock;
};

static void free_state(void *context)
{
    struct thread_state *state = context;
    if (state->runtime)
        state->runtime->detach(state->attached);
    prefetcher_free(&state->memory);
    vec_free(&state->stack.frames);
    *state = (struct thread_state){0};
}

static void attach(struct interpreters *interpreters, struct thread_state *state,
                   const struct interpreter_process *process, pid_t tid)
{
    free_state(state);
    state->runtime = process->binary->runtime;
    state->process_number = process->number;
    state->attached = state->runtime->attach(
        &(struct runtime_thread_options){.binary = process->binary,
                                         .load_bias = process->load_bias,
                                         .tid = inner_thread_id(tid),
                                         .functions = &interpreters->functions});
}

/* Whether the stack holds an address of the interpreter's code, or may. */
static bool may_be_in_interpreter(const struct interpreter_process *process, struct bytes stack)
{
    uint64_t mask = arch_of_host() ? arch_of_host()->address_mask : UINT64_MAX;
    struct cursor words = cursor_over(stack.data, stack.size);
    while (words.left >= sizeof(uint64_t))
        if ((cursor_u64(&words) & mask) - process->code_start <
            process->code_end - process->code_start)
            return true;
    /* A copy stops at the first page that is not in memory. */
    return stack.size < 2 * KIB || stack.size > 32 * KIB;
}

/* Appends nothing if it fails. */
static bool read_frames(struct interpreters *interpreters, struct paused_thread *thread,
                        const struct interpreter_process *process, struct memory_span copy,
                        uint64_t futex, byte_vec *out)
{
    struct thread_state *state = thread->state;
    if (state->process_number != process->number)
        attach(interpreters, state, process, thread->tid);
    struct interpreted_stack *stack = &state->stack;
    *stack = (struct interpreted_stack){.frames = stack->frames};
    stack->frames.count = 0;
    struct runtime_reading reading = {.memory = prefetcher_begin(&state->memory, thread->tid, copy),
                                      .may_be_in_interpreter =
                                          may_be_in_interpreter(process, copy.bytes),
                                      .futex = futex};
    bool is_read = state->runtime->read(state->attached, &reading, stack);
    prefetcher_end(&state->memory);
    if (!is_read || (!stack->frames.count && !stack->waits_for_lock))
        return false;
    struct findings findings = {.is_too_deep = stack->is_too_deep,
                                .waits_for_lock = stack->waits_for_lock};
    pack_bytes(out, &findings, sizeof findings);
    pack_bytes(out, stack->frames.items, stack->frames.count * vec_item_size(&stack->frames));
    return true;
}

static void set_timer(struct interpreters *interpreters, uint64_t delay)
{
    timerfd_settime(interpreters->timer, 0,
                    &(struct itimerspec){.it_value = timespec_from_ns(delay)}, NULL);
    interpreters->is_timer_set = true;
}

static void read_at_sample(void *context, struct paused_thread *thread, const struct record *record,
                           struct snapshot *snapshot)
{
    struct interpreters *interpreters = context;
    const struct perf_event_attr *attr = &record->event->attr;
    const struct sample *sample = &record->sample;
    struct thread_state *state = thread->state;
    struct interpreter_process process =
        interpreter_processes_get(&interpreters->processes, sample->pid);
    if (!process.binary) {
        if (state->alerts < ALERTS_FOR_THREAD)
            set_timer(interpreters, 1);
        state->alerts += state->alerts < ALERTS_FOR_THREAD;
        return;
    }
    struct memory_span copy = {.address = sampled_stack_pointer(arch_of_host(), attr, sample),
                               .bytes = sample->stack};
    uint64_t futex = attr_samples_waits(attr) ? sampled_first_argument(attr, sample) : 0;
    if (!read_frames(interpreters, thread, &process, copy, futex, &snapshot->findings) &&
        state->memory.is_refused)
        thread->obstacle = OBSTACLE_REFUSED; /* it has changed its user */
}

struct lock interpreters_look(struct interpreters *interpreters, const struct sample *sample,
                              uint64_t futex)
{
    struct interpreter_process process =
        interpreters_were_met(interpreters)
            ? interpreter_processes_get(&interpreters->processes, sample->pid)
            : (struct interpreter_process){0};
    struct paused_thread *thread =
        process.binary ? same_cpu_hold(interpreters->client, sample->tid) : NULL;
    if (!thread)
        return (struct lock){0};
    const struct thread_state *state = thread->state;
    byte_vec findings = {0};
    struct lock awaited = {0};
    if (read_frames(interpreters, thread, &process, (struct memory_span){0}, futex, &findings)) {
        awaited = state->stack.awaited_lock;
        same_cpu_keep(interpreters->client, sample, packed(&findings));
    }
    same_cpu_release(interpreters->client, thread);
    vec_free(&findings);
    return awaited;
}

enum interpreted_reading interpreters_take(struct interpreters *interpreters,
                                           const struct perf_event_attr *attr,
                                           const struct sample *sample,
                                           struct interpreted_stack *stack)
{
    struct snapshot *snapshot = same_cpu_take(interpreters->client, sample);
    if (!snapshot)
        return same_cpu_can_read(interpreters->same_cpu, attr) || attr_samples_waits(attr)
                   ? READING_FAILED
                   : READING_NOT_TRIED;
    struct cursor cursor = cursor_over(snapshot->findings.items, snapshot->findings.count);
    struct findings findings;
    cursor_copy(&cursor, &findings, sizeof findings);
    *stack = (struct interpreted_stack){.frames = stack->frames,
                                        .is_too_deep = findings.is_too_deep,
                                        .waits_for_lock = findings.waits_for_lock};
    stack->frames.count = 0;
    vec_append(&stack->frames, cursor.next, cursor.left / vec_item_size(&stack->frames));
    same_cpu_give_back(interpreters->client, snapshot);
    return READING_DONE;
}

struct interpreters *interpreters_new(const struct interpreters_options *options)
{
    bool has_chains = false;
    vec_for_each (event, &options->descriptors->events->all)
        has_chains |= event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
    if (!has_chains || !arch_of_host())
        return NULL;
    struct interpreters *interpreters = xmalloc(sizeof *interpreters);
    *interpreters =
        (struct interpreters){.same_cpu = options->same_cpu,
                              .processes = {.held = options->held,
                                            .host = options->descriptors->options.host,
                                            .notes = options->notes,
                                            .lock = PTHREAD_MUTEX_INITIALIZER},
                              .functions = FUNCTION_TABLE_EMPTY,
                              .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
    interpreters->client = same_cpu_add_client(
        options->same_cpu,
        &(struct same_cpu_client_options){.read = read_at_sample,
                                          .context = interpreters,
                                          .state_size = sizeof(struct thread_state),
                                          .free_state = free_state,
                                          .reads_at_waits = true});
    return interpreters;
}

void interpreters_follow(struct interpreters *interpreters, const struct record *record)
{
    interpreter_processes_follow(&interpreters->processes, record);
    interpreters->are_urgent = interpreters->processes.living_stepped.count;
    if (interpreters->processes.records.count || interpreters->are_urgent)
        interpreters->were_met = true;
}

void interpreters_tend(struct interpreters *interpreters, byte_vec *records)
{
    struct interpreter_processes *processes = &interpreters->processes;
    uint64_t now = monotonic_ns();
    if (processes->by_pid.count || processes->records.count)
        interpreters->needed_until = now + LINGERING_TIME;
    same_cpu_switch(interpreters->client, now < interpreters->needed_until);
    vec_append(records, processes->records.items, processes->records.count);
    processes->records.count = 0;

    uint64_t expirations;
    if (atomic_exchange(&interpreters->is_timer_set, false) &&
        read(interpreters->timer, &expirations, sizeof expirations) < 0)
        interpreters->is_timer_set = true;
    else if (!interpreters->were_met && interpreters->early_drains < EARLY_DRAINS)
        set_timer(interpreters, ++interpreters->early_drains * EARLY_INTERVAL);
}

int interpreters_descriptor(const struct interpreters *interpreters)
{
    return interpreters->timer;
}

bool interpreters_were_met(const struct interpreters *interpreters)
{
    return interpreters && interpreters->were_met;
}

bool interpreters_run_in(struct interpreters *interpreters, pid_t pid)
{
    return interpreters_were_met(interpreters) &&
           interpreter_processes_get(&interpreters->processes, pid).binary;
}

struct interpreter_process interpreters_find_stepped(struct interpreters *interpreters, pid_t pid)
{
    return interpreters_were_met(interpreters)
               ? interpreter_processes_get_stepped(&interpreters->processes, pid)
               : (struct interpreter_process){0};
}

bool interpreters_are_urgent(const struct interpreters *interpreters)
{
    return interpreters && interpreters->are_urgent;
}

uint64_t interpreters_now(const struct interpreters *interpreters)
{
    return record_clock_ns(interpreters->processes.held->clock);
}

struct function_table *interpreters_functions(struct interpreters *interpreters)
{
    return &interpreters->functions;
}

void interpreters_count(struct interpreters *interpreters, const struct runtime *runtime,
                        bool is_known)
{
    ++*(is_known ? &interpreters->known : &interpreters->unknown);
    if (!is_known)
        interpreters->unknown_in = runtime;
}

void interpreters_note(struct interpreters *interpreters)
{
    if (!interpreters_were_met(interpreters))
        return;
    struct obstacle_count worst = same_cpu_obstacle(interpreters->client);
    uint64_t all = interpreters->known + interpreters->unknown;
    if (!is_notable_share(MIN(worst.count, interpreters->unknown), all))
        return;
    struct obstacle_text text = explain_obstacle(worst.obstacle, interpreters->processes.host);
    note(interpreters->processes.notes, "warning: %.1f%% of the samples in %s are %s: %s; %s.",
         100.0 * (double)interpreters->unknown / (double)all, interpreters->unknown_in->name,
         interpreters->unknown_in->unknown_function, text.cause, text.remedy);
}

void interpreters_free(struct interpreters *interpreters)
{
    if (!interpreters)
        return;
    interpreter_processes_free(&interpreters->processes);
    function_table_free(&interpreters->functions);
    close_fd(&interpreters->timer);
    free(interpreters);
}
