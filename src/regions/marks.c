#include "regions/marks.h"

#include "base/clock.h"
#include "events/user_reads.h"
#include "host/namespaces.h"
#include "probes/hold.h"

#include <inttypes.h>

#define DRAIN_INTERVAL (10 * NS_PER_MS)
#define PROBE_INTERVAL (2 * NS_PER_MS)

const char *marks_open(struct marks *marks, const struct region_options *options, bool has_command,
                       bool starts_paused, const struct notes *notes)
{
    *marks = (struct marks){.options = *options,
                            .tracker = {.table = options->table,
                                        .records = options->records,
                                        .on_call = options->on_call,
                                        .context = options->context,
                                        .counters = &marks->counters,
                                        .starts_paused = starts_paused}};
    if (!options->has_clock)
        marks->options.clock = CLOCK_MONOTONIC;
    bool wants_regions =
        (options->table || options->records || options->on_call) && !options->functions.count;
    struct error error;
    if (has_command &&
        region_channel_open(&marks->channel, wants_regions, marks->options.clock, &error))
        return marks->channel.variable;
    /* Most programs mark nothing, so warn only if the user asked for regions. */
    if (has_command && options->table)
        note(notes, "warning: %s", error.message);
    return NULL;
}

static bool needs_no_counter(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT;
}

static void add_counter(struct mark_counters *counters, const struct event_list *events,
                        const struct event *event, size_t leader)
{
    struct mark_counter *counter = &counters->all[counters->count++];
    *counter =
        (struct mark_counter){.attr = event->attr, .event = (uint32_t)event_index(events, event)};
    counter->attr.inherit = counter->attr.enable_on_exec = 0;
    counter->attr.disabled = counter == &counters->all[leader];
    counter->attr.pinned &= counter->attr.disabled;
    counter->attr.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    counters->all[leader].group_size++;
}

/* Software events all form one group, which takes one read. Others keep the groups that they have.
 */
void marks_choose_counters(struct marks *marks, const struct event_list *events,
                           const struct host *host, const struct notes *notes)
{
    struct mark_counters *counters = &marks->counters;
    size_t leader = 0;
    size_t group = SIZE_MAX;
    for (int software = true; marks->options.counts && software >= false; software--) {
        vec_for_each (event, &events->all) {
            if (event->tool || event->unsupported || needs_no_counter(&event->attr) != software)
                continue;
            if (event->filter || (event->cpu_wide && event->cpus.count)) {
                note(notes,
                     "%s cannot be counted by region: it has a filter, or belongs to no thread",
                     event->name);
            } else if (counters->count == MARK_COUNTER_LIMIT) {
                note(notes, "%s is not counted by region: the limit is %d events", event->name,
                     MARK_COUNTER_LIMIT);
            } else {
                if (!software && event->leader != group) {
                    leader = counters->count;
                    group = event->leader;
                }
                add_counter(counters, events, event, leader);
            }
        }
    }
    if (!marks->channel.shared || marks->options.functions.count)
        return;
    for (struct mark_counter *each = counters->all; each < counters->all + counters->count; each++)
        each->user_reads = !needs_no_counter(&each->attr) && user_reads_request(&each->attr, host);
    region_channel_set_counters(&marks->channel, counters);
}

/* Of repeated runs, only the first tells. */
static bool tells_cost(const struct region_options *options)
{
    return !options->hides_cost && !(options->table && options->table->runs);
}

bool marks_watch_functions(struct marks *marks, pid_t pid, bool is_held, const struct host *host,
                           const struct notes *notes, struct error *error)
{
    struct function_search search = {.host = host, .pid = pid, .names = &marks->options.functions};
    bool ok = (is_held ? hold_for_functions : functions_search)(&search, error);
    if (ok && functions_missing(&search))
        ok =
            fail(error,
                 "there is no function '%s' in the program or the libraries that it has loaded. It "
                 "may have been inlined or stripped, or the command may be a wrapper.",
                 functions_missing(&search));
    if (ok)
        marks->probes =
            probes_open(&(struct probe_options){.functions = &search,
                                                .counters = &marks->counters,
                                                .clock = marks->options.clock,
                                                .cost_limit = marks->options.cost_limit,
                                                .tells_cost = tells_cost(&marks->options),
                                                .notes = notes},
                        error);
    if (is_held)
        hold_end(pid, marks->probes);
    function_search_free(&search);
    return marks->probes;
}

int marks_doorbell(const struct marks *marks)
{
    return marks->channel.shared ? marks->channel.doorbell : -1;
}

uint64_t marks_patience(const struct marks *marks)
{
    return probes_are_on(marks->probes)   ? PROBE_INTERVAL
           : marks->channel.clients.count ? DRAIN_INTERVAL
                                          : UINT64_MAX;
}

static void take_mark(void *context, const struct mark *mark)
{
    struct marks *marks = context;
    if (mark->is_call || !marks->probes)
        region_tracker_add(&marks->tracker, mark);
    if (mark->kind >= MARK_PAUSE && mark->kind <= MARK_SNAPSHOT && marks->on_request) {
        region_tracker_flush(&marks->tracker);
        marks->on_request(marks->context, mark);
    }
}

static void drain(struct marks *marks, bool last)
{
    if (probes_are_on(marks->probes))
        probes_drain(marks->probes, last, take_mark, marks);
    if (marks->channel.shared)
        region_channel_drain(&marks->channel, last, take_mark, marks);
    region_tracker_flush(&marks->tracker);
}

void marks_drain(struct marks *marks)
{
    drain(marks, false);
}

void marks_note_switch(struct marks *marks, bool on)
{
    region_tracker_switch(&marks->tracker, on, record_clock_ns(marks->options.clock));
}

void marks_finish(struct marks *marks, const struct notes *notes)
{
    const struct region_channel *channel = &marks->channel;
    marks->on_request = NULL;
    drain(marks, true);
    if (marks->options.table)
        marks->options.table->runs++;
    region_tracker_note_problems(&marks->tracker, notes);
    if (channel->lost_calls)
        note(notes,
             "warning: %" PRIu64 " calls of regions were lost, since they came faster than uncork "
             "could take them in. Mark larger parts of the program.",
             channel->lost_calls);
    if (channel->was_full)
        note(
            notes,
            "warning: the table of %u threads with regions was full, so some threads' regions are missing",
            channel->slot_count);
    if (channel->damaged_entries)
        note(notes,
             "warning: the program wrote damaged entries to the channel, so regions are missing");
    if (marks->tracker.missed_counts && marks->probes)
        note(
            notes,
            "some calls moved to another CPU, which hides their counts from this user, so counts are "
            "scaled up from the other calls. To avoid that, run uncork under taskset, or as root.");
    else if (marks->tracker.missed_counts)
        note(notes, "warning: some threads could not read their counters, so their regions lack "
                    "counts. Each thread needs a free descriptor for each event.");
}

void marks_close(struct marks *marks)
{
    probes_close(marks->probes);
    region_channel_close(&marks->channel);
    region_tracker_free(&marks->tracker);
}
