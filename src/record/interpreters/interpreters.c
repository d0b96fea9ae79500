#include "record/interpreters/interpreters.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/pack.h"
#include "host/namespaces.h"
#include "perfdata/heap_log.h"
#include "record/interpreters/thread_reader.h"
#include "session/tally.h"
#include "sources/waits/look.h"
#include "unwind/unwind.h"

#include <sys/timerfd.h>
#include <unistd.h>

/* A command is often an interpreter, which reaches its program before the first ordinary drain. */
#define EARLY_INTERVAL (3 * NS_PER_MS)
#define EARLY_DRAINS 2
/* Where one has run, the next is likely, and readers tell the drain of it at once. */
#define LINGERING_TIME NS_PER_S
#define ALERTS_FOR_THREAD 4
/* On whole CPUs, readers wake for every process, and most machines have some idle interpreter. So
 * they stay on only while interpreters get so many samples in so much time. */
#define BUSY_SAMPLES 50
#define BUSY_TIME (10 * NS_PER_S)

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
    bool watches_cpus;
    atomic_uint_least64_t recent_samples;
    uint64_t counted_since;

    atomic_uint_least64_t known, unknown;
    const struct runtime *_Atomic unknown_in;
};

/* Appends nothing if it fails. */
static bool read_frames(struct interpreters *interpreters, struct paused_thread *thread,
                        struct thread_read read, byte_vec *findings)
{
    read.functions = &interpreters->functions;
    read.now = interpreters_now(interpreters);
    return thread_reader_read(thread->state, &read, findings);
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
    struct thread_reader *state = thread->state;
    struct interpreter_process process =
        interpreter_processes_get(&interpreters->processes, sample->pid);
    if (!process.binary) {
        if (state->alerts < ALERTS_FOR_THREAD)
            set_timer(interpreters, 1);
        state->alerts += state->alerts < ALERTS_FOR_THREAD;
        return;
    }
    struct thread_read read = {
        .process = &process,
        .attr = attr,
        .sample = sample,
        .futex = attr_samples_waits(attr) ? sampled_first_argument(attr, sample) : 0};
    if (!read_frames(interpreters, thread, read, &snapshot->findings) && state->memory.is_refused)
        thread->obstacle = OBSTACLE_REFUSED; /* it has changed its user */
}

/* Keeps what it finds for the sample, as a reader would. */
static struct lock read_between_samples(struct interpreters *interpreters, struct thread_read read)
{
    struct interpreter_process process =
        interpreters_were_met(interpreters)
            ? interpreter_processes_get(&interpreters->processes, read.sample->pid)
            : (struct interpreter_process){0};
    bool can_read =
        process.binary && (!read.is_late || process.binary->runtime->reads_machine_stack);
    /* The pipeline has time. If it did not wait, it would lose all the samples of a round. */
    struct paused_thread *thread = !can_read ? NULL
                                   : read.is_late
                                       ? same_cpu_await(interpreters->client, read.sample->tid)
                                       : same_cpu_hold(interpreters->client, read.sample->tid);
    if (!thread)
        return (struct lock){0};
    const struct thread_reader *state = thread->state;
    byte_vec findings = {0};
    struct lock awaited = {0};
    read.process = &process;
    if (read_frames(interpreters, thread, read, &findings)) {
        awaited = state->stack.awaited_lock;
        same_cpu_keep(interpreters->client, read.sample, packed(&findings));
    }
    same_cpu_release(interpreters->client, thread);
    vec_free(&findings);
    return awaited;
}

struct lock interpreters_look(struct interpreters *interpreters, const struct sample *sample,
                              uint64_t futex)
{
    struct perf_event_attr attr = {0};
    struct sample look = *sample;
    look_narrow_registers(&attr, &look);
    return read_between_samples(
        interpreters, (struct thread_read){.attr = &attr, .sample = &look, .futex = futex});
}

enum interpreted_reading interpreters_take(struct interpreters *interpreters,
                                           const struct perf_event_attr *attr,
                                           const struct sample *sample,
                                           struct interpreted_stack *stack)
{
    if (interpreters->watches_cpus && interpreters_run_in(interpreters, sample->pid))
        interpreters->recent_samples++;
    struct snapshot *snapshot = same_cpu_take(interpreters->client, sample);
    if (!snapshot && sample->stack.size) {
        read_between_samples(interpreters,
                             (struct thread_read){.attr = attr, .sample = sample, .is_late = true});
        snapshot = same_cpu_take(interpreters->client, sample);
    }
    if (!snapshot)
        return same_cpu_can_read(interpreters->same_cpu, attr) || attr_samples_waits(attr)
                   ? READING_FAILED
                   : READING_NOT_TRIED;
    unpack_findings(packed(&snapshot->findings), stack);
    same_cpu_give_back(interpreters->client, snapshot);
    return READING_DONE;
}

struct interpreters *interpreters_new(const struct interpreters_options *options)
{
    bool has_chains = false;
    vec_for_each (event, &options->descriptors->events->all)
        has_chains |= event->attr.sample_type & PERF_SAMPLE_CALLCHAIN ||
                      text_equal(event->name, HEAP_EVENT_NAME);
    if (!arch_of_host())
        return NULL;
    struct interpreters *interpreters = xmalloc(sizeof *interpreters);
    *interpreters =
        (struct interpreters){.same_cpu = options->same_cpu,
                              .processes = {.held = options->held,
                                            .host = options->descriptors->options.host,
                                            .notes = options->notes,
                                            .has_chains = has_chains,
                                            .lock = PTHREAD_MUTEX_INITIALIZER},
                              .functions = FUNCTION_TABLE_EMPTY,
                              .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
    vec_for_each (descriptor, &options->descriptors->all)
        interpreters->watches_cpus |= descriptor->tid < 0;
    interpreters->client = same_cpu_add_client(
        options->same_cpu,
        &(struct same_cpu_client_options){.read = read_at_sample,
                                          .context = interpreters,
                                          .state_size = sizeof(struct thread_reader),
                                          .free_state = thread_reader_free,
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

static bool are_busy(struct interpreters *interpreters, uint64_t now)
{
    bool has_enough = interpreters->recent_samples >= BUSY_SAMPLES;
    if (has_enough || now - interpreters->counted_since > BUSY_TIME) {
        interpreters->recent_samples = 0;
        interpreters->counted_since = now;
    }
    return has_enough;
}

void interpreters_tend(struct interpreters *interpreters, byte_vec *records)
{
    struct interpreter_processes *processes = &interpreters->processes;
    uint64_t now = monotonic_ns();
    if (interpreters->watches_cpus && (are_busy(interpreters, now) || processes->records.count))
        interpreters->needed_until = now + BUSY_TIME;
    else if (!interpreters->watches_cpus && (processes->by_pid.count || processes->records.count))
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
