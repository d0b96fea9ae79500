#include "probes/probes.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/io.h"
#include "events/open.h"
#include "host/namespaces.h"
#include "host/threads.h"
#include "probes/cost.h"
#include "probes/totals.h"
#include "records/sideband.h"
#include "ring/ring.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define RING_SIZE (4 * MIB)
#define LEAST_RING_SIZE (64 * KIB)
#define COST_INTERVAL (500 * NS_PER_MS)
/* A program that runs for less than a fifth of the time has time to spare for probes. */
#define IDLE_FACTOR 5

struct probe_ring {
    struct ring ring;
    int fd;
};

struct probes {
    struct probe_options options;
    struct probe_plan plan;
    struct perf_event_attr common; /* the layout of all samples */
    VEC(int) fds, leaders;
    VEC(struct probe_ring) rings; /* by CPU */
    size_t ring_size;
    bool lacks_memory; /* the last ring was refused */
    struct map probes_by_id;
    struct hits hits;
    uint64_t entries;
    struct probe_totals at_last_check;
    uint64_t checked_at;
};

static struct perf_event_attr common_attr(const struct probes *probes)
{
    const struct arch *arch = arch_of_host();
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                       PERF_SAMPLE_REGS_USER |
                       (probes->options.counters->count ? PERF_SAMPLE_READ : 0),
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = 1,
        .exclude_kernel = !probes->plan.uses_uprobes,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = probes->options.clock,
        /* In another program, a breakpoint's address means something else. */
        .remove_on_exec = !probes->plan.uses_uprobes,
    };
    for (size_t bit = 0; bit < arch->register_count; bit++)
        if (arch->registers[bit].dwarf == (int8_t)arch->sp)
            attr.sample_regs_user = BIT(bit);
    return attr;
}

static bool attach_ring(struct probes *probes, int fd, int cpu)
{
    struct probe_ring *ring = vec_slot(&probes->rings, (size_t)cpu);
    if (ring->ring.control)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0;
    ring->fd = fd;
    probes->lacks_memory = !ring_map(&ring->ring, fd, probes->ring_size);
    return !probes->lacks_memory;
}

static bool open_probe(struct probes *probes, const struct probe *probe, struct event_place *place)
{
    struct perf_event_attr attr = probes->common;
    attr.type = probe->attr.type;
    attr.config = probe->attr.config;
    attr.bp_type = probe->attr.bp_type;
    attr.bp_addr = probe->attr.bp_addr;
    attr.bp_len = probe->attr.bp_len;
    /* Pinned, the group is never multiplexed out, which would lose calls. */
    attr.disabled = attr.task = attr.pinned = place->group_fd < 0;
    int fd = attr_open(&attr, *place);
    if (fd < 0)
        return false;
    vec_push(&probes->fds, fd);
    if (place->group_fd < 0)
        vec_push(&probes->leaders, place->group_fd = fd);
    uint64_t id = 0;
    ioctl(fd, PERF_EVENT_IOC_ID, &id);
    map_put_pointer(&probes->probes_by_id, id, probe);
    return attach_ring(probes, fd, place->cpu);
}

static bool open_group(struct probes *probes, struct event_place place)
{
    static const struct probe at_switch = {
        .attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES},
        .kind = HIT_SWITCH};
    vec_for_each (probe, &probes->plan.probes)
        if (!open_probe(probes, probe, &place))
            return false;
    for (size_t i = 0; i < probes->options.counters->count; i++) {
        struct perf_event_attr attr = probes->options.counters->all[i].attr;
        attr.disabled = attr.pinned = attr.exclusive = 0;
        attr.inherit = attr.use_clockid = 1;
        attr.clockid = probes->common.clockid;
        attr.remove_on_exec = probes->common.remove_on_exec;
        int fd = attr_open(&attr, place);
        if (fd < 0)
            return false;
        vec_push(&probes->fds, fd);
    }
    return !probes->hits.has_switches || open_probe(probes, &at_switch, &place);
}

static void close_events(struct probes *probes)
{
    vec_for_each (ring, &probes->rings)
        ring_unmap(&ring->ring);
    while (probes->fds.count)
        close(probes->fds.items[--probes->fds.count]);
    vec_free(&probes->fds);
    vec_free(&probes->leaders);
    vec_free(&probes->rings);
    map_free(&probes->probes_by_id);
}

/* Leaves the cause of a failure in errno. */
static bool open_events(struct probes *probes, const pid_vec *tids, const cpu_set *cpus)
{
    close_events(probes);
    probes->lacks_memory = false;
    probes->hits.counter_count = probes->options.counters->count;
    probes->hits.has_switches = probes->plan.uses_uprobes && probes->hits.counter_count;
    vec_for_each (tid, tids)
        vec_for_each (cpu, cpus)
            if (!open_group(probes,
                            (struct event_place){
                                .tid = *tid, .cpu = *cpu, .group_fd = -1, .cgroup_fd = -1}) &&
                errno != ESRCH)
                return false;
    return true;
}

/* Returns false if there is no optional feature left to drop. */
static bool give_something_up(struct probes *probes)
{
    struct mark_counters *counters = probes->options.counters;
    if (probes->lacks_memory) {
        probes->ring_size /= 2;
        return probes->ring_size >= LEAST_RING_SIZE;
    }
    if (counters->count) {
        bool is_software = counters->all[counters->count - 1].attr.type == PERF_TYPE_SOFTWARE;
        counters->count = is_software ? 0 : counters->count - 1;
        if (!counters->count)
            probes->common.sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
    } else if (probes->common.remove_on_exec) {
        probes->common.remove_on_exec = 0;
    } else {
        return false;
    }
    return true;
}

static bool start(struct probes *probes, struct error *error)
{
    const struct function_search *functions = probes->options.functions;
    size_t wanted = probes->options.counters->count;
    pid_vec tids = {0};
    cpu_set cpus = {0};
    threads_of_process(functions->host, functions->pid, &tids);
    probes->common = common_attr(probes);
    probes->ring_size = probes->plan.uses_uprobes ? RING_SIZE : RING_SIZE / 8;
    bool ok = cpus_online(&cpus, functions->host, error);
    while (ok && !open_events(probes, &tids, &cpus))
        ok = give_something_up(probes) ||
             fail_errno(error, "cannot watch %s with %s", probes->plan.probes.items->name,
                        probes->plan.uses_uprobes ? "uprobes" : "hardware breakpoints");
    if (probes->lacks_memory)
        error_append(error, "\nThat takes more memory than this user may lock: " RING_LOCK_ADVICE);
    vec_free(&tids);
    vec_free(&cpus);
    if (ok && probes->options.counters->count < wanted)
        note(probes->options.notes, "warning: %zu of the events are not counted for functions: %s",
             wanted - probes->options.counters->count,
             probes->options.counters->count ? "they do not all fit on the counters at once"
                                             : "that takes Linux 6.12, and free counters");
    /* Later, it would hold up the draining. */
    if (ok && probes->options.cost_limit)
        probe_hit_costs(probes->plan.uses_uprobes);
    probes->checked_at = monotonic_ns();
    for (size_t i = 0; ok && i < probes->leaders.count; i++)
        ioctl(probes->leaders.items[i], PERF_EVENT_IOC_ENABLE, 0);
    return ok;
}

struct probes *probes_open(const struct probe_options *options, struct error *error)
{
    struct probes *probes = xmemdup(&(struct probes){.options = *options}, sizeof *probes);
    if ((arch_of_host() || fail(error, "--region-fn does not work on this processor")) &&
        probe_plan_make(&probes->plan, options->functions, options->notes, error) &&
        start(probes, error))
        return probes;
    probes_close(probes);
    return NULL;
}

static void take_record(struct probes *probes, const struct perf_event_header *header, uint32_t cpu)
{
    union sideband body;
    struct sample sample;
    if (header->type == PERF_RECORD_EXIT && sideband_decode(header, &body))
        hits_add(
            &probes->hits,
            &(struct hit){.time = body.task.time, .kind = HIT_THREAD_END, .tid = body.task.tid});
    if (header->type != PERF_RECORD_SAMPLE || !sample_decode(&probes->common, header, &sample))
        return;
    const struct probe *probe = map_get(&probes->probes_by_id, sample.id).pointer;
    if (!probe || !sample.user_registers.values.count)
        return;
    struct hit hit = {.time = sample.time,
                      .sequence = 0,
                      .kind = probe->kind,
                      .name = probe->name,
                      .pid = sample.pid,
                      .tid = sample.tid,
                      .cpu = cpu,
                      .sp = sample.user_registers.values.items[0] - probe->popped};
    size_t first = READ_VALUES + probes->plan.probes.count;
    if (sample.counters.count >= first + probes->hits.counter_count) {
        hit.enabled = sample.counters.items[READ_ENABLED];
        hit.running = sample.counters.items[READ_RUNNING];
        memcpy(hit.values, sample.counters.items + first,
               probes->hits.counter_count * sizeof *hit.values);
    }
    probes->entries += probe_is_entry(probe);
    hits_add(&probes->hits, &hit);
}

static struct probe_totals read_totals(const struct probes *probes)
{
    return probe_totals_read(&probes->plan, probes->leaders.items, probes->leaders.count);
}

#define NOTABLE_COST_PERCENT 2

static void note_cost(const struct probes *probes, const struct probe_totals *totals)
{
    double share = probe_totals_share(&(struct probe_totals){0}, totals, 0);
    if (share && probes->options.tells_cost)
        note(probes->options.notes,
             "%sthe probes of --region-fn took about %.1f%% of the program's CPU time: %" PRIu64
             " hits of %.1f us",
             100 * share < NOTABLE_COST_PERCENT ? NOTICE_PREFIX : "", 100 * share, totals->hits,
             (double)totals->cost_ns / (double)totals->hits / NS_PER_US);
}

static void note_shortfalls(const struct probes *probes, const struct probe_totals *totals)
{
    uint64_t entries = totals->entries;
    const struct notes *notes = probes->options.notes;
    if (totals->was_displaced)
        note(
            notes,
            "warning: calls are missing, since the hardware counters were taken: count fewer events");
    if (entries > probes->entries)
        note(notes,
             "warning: %" PRIu64 " of %" PRIu64 " calls were lost, since they came faster than "
             "uncork could take them in",
             entries - probes->entries, entries);
    if (probes->hits.left_calls)
        note(notes,
             "warning: %" PRIu64
             " calls were not seen to return, as after an exception, longjmp() or "
             "an indirect tail call. They have no durations and no counts.",
             probes->hits.left_calls);
}

static bool costs_too_much(struct probes *probes)
{
    double limit = probes->options.cost_limit;
    uint64_t elapsed = monotonic_ns() - probes->checked_at;
    if (!limit || elapsed < COST_INTERVAL)
        return false;
    struct probe_totals totals = read_totals(probes);
    double share = probe_totals_share(&probes->at_last_check, &totals, elapsed / IDLE_FACTOR);
    probes->checked_at += elapsed;
    probes->at_last_check = totals;
    if (share > limit)
        note(
            probes->options.notes,
            "warning: took the probes of --region-fn off, since they took about %.1f%% of the "
            "program's CPU time. Its calls are no longer regions, and trigger nothing. Name a function "
            "that is called less often, or allow more than %g%% with --max-probe-cost.",
            100 * share, 100 * limit);
    return share > limit;
}

bool probes_are_on(const struct probes *probes)
{
    return probes && probes->leaders.count;
}

void probes_drain(struct probes *probes, bool last, mark_handler *handle, void *context)
{
    bool is_too_dear = !last && costs_too_much(probes);
    last |= is_too_dear;
    for (size_t i = 0; last && i < probes->leaders.count; i++)
        ioctl(probes->leaders.items[i], PERF_EVENT_IOC_DISABLE, 0);
    uint64_t now = record_clock_ns(probes->options.clock);
    for (uint32_t cpu = 0; cpu < probes->rings.count; cpu++) {
        struct ring *ring = &probes->rings.items[cpu].ring;
        if (!ring->control)
            continue;
        ring_begin(ring);
        for (const struct perf_event_header *header; (header = ring_next(ring));)
            take_record(probes, header, cpu);
    }
    hits_release(&probes->hits, last ? UINT64_MAX : now, now, handle, context);
    if (!last)
        return;
    struct probe_totals totals = read_totals(probes);
    note_shortfalls(probes, &totals);
    /* A uprobe that is only disabled still traps. */
    close_events(probes);
    if (!is_too_dear)
        note_cost(probes, &totals);
}

void probes_close(struct probes *probes)
{
    if (!probes)
        return;
    close_events(probes);
    probe_plan_free(&probes->plan);
    free(probes);
}
