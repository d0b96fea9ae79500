#include "stat/count.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <unistd.h>

#define GROUP_READ_PATIENCE_NS NS_PER_S

void counting_prepare(struct event_list *events, enum target_kind kind)
{
    /* A running process may fork while it has only part of a group, and the kernel refuses to read
     * that group at once for as long as the child lives. */
    bool reads_groups_at_once = kind == TARGET_COMMAND || kind == TARGET_CPUS;
    vec_for_each (event, &events->all) {
        struct perf_event_attr *attr = &event->attr;
        attr->sample_period = 0;
        attr->freq = 0;
        attr->sample_type = PERF_SAMPLE_IDENTIFIER;
        attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        if (reads_groups_at_once && !event_leads(events, event)) {
            attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_GROUP;
            events->all.items[event->leader].attr.read_format = attr->read_format;
        }
    }
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

struct cpu_times workload_times(const struct workload *workload)
{
    return (struct cpu_times){.user_ns = timeval_ns(workload->usage.ru_utime),
                              .system_ns = timeval_ns(workload->usage.ru_stime)};
}

static bool read_target_times(const struct measurement *measurement, struct cpu_times *times)
{
    const struct host *host = measurement->options.open.host;
    const struct target_options *target = measurement->options.target;
    bool known = true;
    switch (measurement->target.kind) {
    case TARGET_COMMAND:
        *times = workload_times(&measurement->workload);
        return measurement->workload.ended ||
               add_process_times(host, measurement->workload.pid, times);
    case TARGET_THREADS:
        vec_for_each (tid, &target->tids)
            known &= add_thread_times(host, *tid, times);
        return known;
    case TARGET_CPUS:
        vec_for_each (cpu, &target->cpus)
            known &= add_cpu_times(host, *cpu, times);
        return !target->cgroups.count &&
               (target->cpus.count ? known : add_cpu_times(host, -1, times));
    default:
        /* A descendant that has ended has left its times with its parent. */
        for (size_t i = 0; i < measurement->target.pids.count; i++)
            known &= add_process_times(host, measurement->target.pids.items[i], times) ||
                     (target->descendants && i >= measurement->target.named_count);
        return known;
    }
}

static void update_times(struct counting *counting, bool measuring)
{
    struct cpu_times now = {0};
    struct cpu_times *last = &counting->last_times;
    if (!counting->wants_times || !(counting->was_measuring || measuring))
        return;
    counting->lost_times |= !read_target_times(counting->measurement, &now);
    if (counting->was_measuring) {
        counting->times.user_ns += MAX(now.user_ns, last->user_ns) - last->user_ns;
        counting->times.system_ns += MAX(now.system_ns, last->system_ns) - last->system_ns;
    }
    *last = now;
    counting->was_measuring = measuring;
}

static bool lacks_switches(const struct event *event)
{
    return event->user_only && event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
}

void counting_begin(struct counting *counting, struct measurement *measurement)
{
    *counting = (struct counting){.measurement = measurement};
    struct thread_status corked;
    vec_for_each (event, &measurement->options.events->all) {
        counting->wants_times |= event->tool == TOOL_USER_TIME || event->tool == TOOL_SYSTEM_TIME;
        if (lacks_switches(event) &&
            thread_read_status(measurement->options.open.host, measurement->workload.pid, &corked))
            counting->switches_before_exec = corked.context_switches;
    }
    update_times(counting, !measurement->descriptors.options.paused);
}

void counting_note_switch(struct counting *counting)
{
    update_times(counting, counting->measurement->measuring_since != 0);
}

static bool read_words(int fd, uint64_t *words, size_t count)
{
    /* A group cannot be read while a child is half-way through getting or losing its copy. */
    ssize_t got;
    uint64_t deadline = monotonic_ns() + GROUP_READ_PATIENCE_NS;
    while ((got = read(fd, words, count * sizeof *words)) < 0 && errno == ECHILD &&
           monotonic_ns() < deadline)
        sched_yield();
    /* A pinned event that lost its counter reads as empty, and so shows as not counted. */
    return got >= 0;
}

/* Reads the descriptor at `first`, and with it the rest of its group if that is read at once. */
static bool read_descriptors(const struct descriptors *set, size_t first, struct counts *counts)
{
    enum { ENABLED = 1, RUNNING, GROUP_VALUES, WORDS_PER_MEMBER = 2 };
    const struct descriptor *descriptors = &set->all.items[first];
    const struct event *event = event_of(set, descriptors);
    bool grouped = event->attr.read_format & PERF_FORMAT_GROUP;
    size_t members = 1;
    while (grouped && first + members < set->all.count &&
           !event_leads(set->events, event_of(set, &descriptors[members])))
        members++;

    size_t size = GROUP_VALUES + (grouped ? members * WORDS_PER_MEMBER : 0);
    uint64_t *words = xcalloc(size, sizeof *words);
    bool readable = read_words(descriptors->fd, words, size);
    for (size_t i = 0; i < members; i++)
        vec_push(&counts->all,
                 (struct count){descriptors[i].event, descriptors[i].cpu, descriptors[i].tid,
                                words[grouped ? GROUP_VALUES + i * WORDS_PER_MEMBER : 0],
                                words[ENABLED], words[RUNNING]});
    free(words);
    return readable;
}

static struct count tool_count(const struct counting *counting, const struct event *event,
                               uint64_t measured_ns)
{
    struct count count = {.event =
                              (uint32_t)event_index(counting->measurement->options.events, event),
                          .cpu = -1,
                          .tid = -1};
    if (event->tool != TOOL_DURATION && counting->lost_times)
        return count;
    count.enabled = count.running = measured_ns;
    count.value = event->tool == TOOL_DURATION    ? measured_ns
                  : event->tool == TOOL_USER_TIME ? counting->times.user_ns
                                                  : counting->times.system_ns;
    return count;
}

bool counting_read(struct counting *counting, struct counts *counts, struct error *error)
{
    const struct measurement *measurement = counting->measurement;
    const struct descriptors *set = &measurement->descriptors;
    counts->time_ns =
        (measurement->ended_at ? measurement->ended_at : monotonic_ns()) - measurement->started_at;
    counts->measured_ns = measurement_measured_ns(measurement);
    for (counts->all.count = 0; counts->all.count < set->all.count;)
        if (!read_descriptors(set, counts->all.count, counts))
            return fail_errno(error, "cannot read %s",
                              set->events->all.items[vec_last(&counts->all).event].name);

    counting_note_switch(counting);
    vec_for_each (event, &set->events->all)
        if (event->tool)
            vec_push(&counts->all, tool_count(counting, event, counts->measured_ns));
    return true;
}

void counting_recover_switches(const struct counting *counting, struct counts *counts)
{
    const struct measurement *measurement = counting->measurement;
    if (measurement->target.kind != TARGET_COMMAND || !measurement->workload.ended ||
        control_can_pause(measurement->options.control))
        return;
    const struct rusage *usage = &measurement->workload.usage;
    uint64_t total = (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw);
    vec_for_each (count, &counts->all) {
        struct event *event = &measurement->options.events->all.items[count->event];
        if (lacks_switches(event) && event->attr.inherit) {
            count->value = total - MIN(total, counting->switches_before_exec);
            event->name = event->written_name;
            event->recovered = true;
        }
    }
}

static bool happens_in_kernel(const struct event *event)
{
    /* A system call's tracepoints are charged to its caller. */
    if (event->tracepoint)
        return !starts_with(event->tracepoint, "syscalls:");
    return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS) ||
           event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES);
}

void counts_note_hidden(const struct counts *counts, const struct event_list *events,
                        const struct notes *notes)
{
    bool *seen = xcalloc(events->all.count, sizeof *seen);
    vec_for_each (count, &counts->all)
        seen[count->event] |= count->value > 0;
    struct output names = output_to_memory();
    vec_for_each (event, &events->all)
        if (event->user_only && !event->recovered && happens_in_kernel(event) &&
            !seen[event_index(events, event)])
            put_format(&names, "%s%s", names.buffer.count ? ", " : "", event->written_name);
    if (names.buffer.count)
        note(notes,
             "%.200s will show 0, since this user may not count in the kernel; run as root, or "
             "after: sudo sysctl kernel.perf_event_paranoid=1",
             output_text(&names));
    vec_free(&names.buffer);
    free(seen);
}
