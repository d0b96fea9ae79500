#include "compare/trial.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "measure/loop.h"
#include "stat/count.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#define LAST_WORDS_SIZE 1000
#define REGIONS_TO_LIST 8

static void note_once(void *context, const char *message)
{
    struct trials *trials = context;
    if (!is_interned(&trials->said, message, strlen(message)))
        note(trials->options.notes, "%s", intern_text(&trials->said, message));
}

bool trials_open(struct trials *trials, const struct trial_options *options, struct error *error)
{
    *trials = (struct trials){.options = *options, .notes = {.say = note_once, .context = trials}};
    int *streams = trials->streams;
    counting_prepare(options->events, TARGET_COMMAND);
    streams[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        streams[fd] = options->show_output ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (streams[STDIN_FILENO] < 0 || streams[STDOUT_FILENO] < 0 || streams[STDERR_FILENO] < 0)
        return fail_errno(error, "cannot redirect the commands' input and output");

    /* Errors are kept, to explain a failure. */
    int kept = options->show_output ? -1 : open_temporary_file();
    if (kept >= 0) {
        close(streams[STDERR_FILENO]);
        streams[STDERR_FILENO] = kept;
    }
    return true;
}

static void append_last_words(const struct trials *trials, struct error *error)
{
    int fd = trials->streams[STDERR_FILENO];
    char text[LAST_WORDS_SIZE + 1] = {0};
    off_t end = trials->options.show_output ? 0 : lseek(fd, 0, SEEK_END);
    if (end > 0 && pread(fd, text, LAST_WORDS_SIZE, MAX(end - LAST_WORDS_SIZE, 0)) > 0)
        error_append(error, ". Its last words:\n%s", trim(text));
}

static bool check_ending(struct trials *trials, const struct workload *workload, const char *text,
                         struct error *error)
{
    if (trials->signal)
        return fail(error, "interrupted");
    if (!workload->status)
        return true;
    if (workload->killed_by)
        error_set(error, 0, "'%.400s' was killed: %s", text, strsignal(workload->killed_by));
    else
        error_set(error, 0, "'%.400s' failed with status %d", text, workload->status);
    append_last_words(trials, error);
    return false;
}

static void add_value(struct trials *trials, const char *name, enum metric_unit unit, double value)
{
    vec_push(&trials->metrics, (struct metric_name){name, unit});
    vec_push(&trials->values, value);
}

static double scaled(uint64_t value, uint64_t enabled, uint64_t running)
{
    return running ? (double)value * ((double)enabled / (double)running) : NAN;
}

static void add_count(struct trials *trials, const struct event *event, double count)
{
    if (event_is_clock(event) || event->tool)
        add_value(trials, event->name, UNIT_SECONDS, count / NS_PER_S);
    else
        add_value(trials, event->name, UNIT_COUNT, count * event->scale);
}

static void add_counts(struct trials *trials, const struct counts *counts)
{
    const struct event_list *events = trials->options.events;
    vec_for_each (event, &events->all) {
        double sum = NAN;
        vec_for_each (count, &counts->all)
            if (count->event == event_index(events, event) && count->running)
                sum = (isnan(sum) ? 0 : sum) + scaled(count->value, count->enabled, count->running);
        add_count(trials, event, sum);
    }
}

static void add_peak_memory(struct trials *trials, const struct workload *workload)
{
    add_value(trials, "peak memory", UNIT_BYTES, (double)workload->usage.ru_maxrss * KIB);
}

static double wall_seconds(const struct measurement *measurement)
{
    return (double)(measurement->ended_at - measurement->started_at) / NS_PER_S;
}

static void add_whole_run(struct trials *trials, const struct measurement *measurement,
                          const struct counts *counts)
{
    struct cpu_times times = workload_times(&measurement->workload);
    add_value(trials, "time", UNIT_SECONDS, wall_seconds(measurement));
    add_value(trials, "CPU time", UNIT_SECONDS,
              (double)(times.user_ns + times.system_ns) / NS_PER_S);
    add_peak_memory(trials, &measurement->workload);
    add_counts(trials, counts);
}

static bool fail_to_find_region(const struct trials *trials, const struct region_table *table,
                                const char *text, struct error *error)
{
    const char *lead = "; it has ";
    error_set(error, 0, "'%.400s' went through no region '%s'", text, trials->options.region);
    for (size_t i = 0; i < MIN(table->regions.all.count, REGIONS_TO_LIST); i++, lead = ", ")
        error_append(error, "%s%s", lead, table->regions.all.items[i]->path);
    if (!table->regions.all.count && !trials->options.region_is_function)
        error_append(error, "; mark one with <uncork/region.h>");
    return false;
}

static bool add_region(struct trials *trials, const struct measurement *measurement,
                       const char *text, struct error *error)
{
    const struct region_options *options = &measurement->options.regions;
    const struct event_list *events = trials->options.events;
    struct region_totals sum = region_table_sum(options->table, trials->options.region);
    add_value(trials, "region time", UNIT_SECONDS, (double)MAX(sum.total_ns, 1) / NS_PER_S);
    add_value(trials, "region calls", UNIT_COUNT, (double)sum.calls);
    for (size_t i = 0; options->counts && i < events->all.count; i++) {
        struct reading count = *vec_slot(&sum.counts, i);
        const struct event *event = &events->all.items[i];
        /* A recovered total comes from rusage, which cannot be split by region. */
        add_count(trials, event,
                  event->recovered ? NAN : scaled(count.value, count.enabled, count.running));
    }
    add_value(trials, "whole run", UNIT_SECONDS, wall_seconds(measurement));
    add_peak_memory(trials, &measurement->workload);
    vec_free(&sum.counts);
    return sum.calls || fail_to_find_region(trials, options->table, text, error);
}

static void explain_counters(const struct trials *trials, const struct counts *counts)
{
    counts_note_hidden(counts, trials->options.events, trials->options.notes);
    vec_for_each (event, &trials->options.events->all)
        if (event->unsupported_because)
            note(trials->options.notes, "%s", event->unsupported_because->message);
}

/* Where perf_event_open is forbidden, times and memory are still worth having. */
static bool open_measurement(struct trials *trials, struct measurement *measurement,
                             const struct measurement_options *options, struct error *error)
{
    struct event_list *events = options->events;
    if (measurement_open(measurement, options, error))
        return true;
    if (trials->has_run || !events->all.count || !events->all.items->implicit)
        return false;
    note(trials->options.notes, "comparing without counters: %s", error->message);
    measurement_close(measurement, false);
    events->all.count = 0;
    return measurement_open(measurement, options, error);
}

static struct measurement_options options_for(struct trials *trials, char *const *command,
                                              struct event_list *events)
{
    static const struct target_options the_command;
    static const struct control_options no_control;
    int errors = trials->streams[STDERR_FILENO];
    if (!trials->options.show_output && ftruncate(errors, 0) == 0)
        lseek(errors, 0, SEEK_SET);
    return (struct measurement_options){
        .events = events,
        .target = &the_command,
        .control = &no_control,
        .workload = {.command = command,
                     .inheritance = trials->options.inheritance,
                     .streams = trials->streams},
        .open = {.host = trials->options.host, .notes = &trials->notes},
    };
}

static bool run_to_end(struct trials *trials, struct measurement *measurement, const char *text,
                       struct error *error)
{
    if (!measurement_start(measurement, error) ||
        !loop_run(measurement, &(struct loop_options){0}, error))
        return false;
    measurement_finish(measurement);
    trials->signal = measurement->signal;
    return check_ending(trials, &measurement->workload, text, error);
}

static bool prepare(struct trials *trials, struct error *error)
{
    const char *script = trials->options.before;
    char *const command[] = {"/bin/sh", "-c", (char *)script, NULL};
    struct event_list no_events = {0};
    struct measurement_options options = options_for(trials, command, &no_events);
    struct measurement measurement;
    bool ok = measurement_open(&measurement, &options, error) &&
              run_to_end(trials, &measurement, script, error);
    measurement_close(&measurement, ok);
    return ok;
}

static bool measure(struct trials *trials, char *const *command, const char *text,
                    struct error *error)
{
    struct measurement_options options = options_for(trials, command, trials->options.events);
    struct measurement measurement;
    struct counting counting;
    struct counts counts = {0};
    struct region_table regions = {0};
    if (trials->options.region)
        options.regions = (struct region_options){
            .table = &regions, .counts = options.events->all.count, .hides_cost = trials->has_run};
    if (trials->options.region_is_function)
        options.regions.functions = (text_vec){.items = &trials->options.region, .count = 1};
    bool ok = open_measurement(trials, &measurement, &options, error);
    if (ok)
        counting_begin(&counting, &measurement);
    ok = ok && run_to_end(trials, &measurement, text, error) &&
         counting_read(&counting, &counts, error);
    if (ok) {
        counting_recover_switches(&counting, &counts);
        if (!trials->has_run)
            explain_counters(trials, &counts);
        trials->has_run = true;
        trials->metrics.count = trials->values.count = 0;
        if (trials->options.region)
            ok = add_region(trials, &measurement, text, error);
        else
            add_whole_run(trials, &measurement, &counts);
    }
    measurement_close(&measurement, ok);
    region_table_free(&regions);
    vec_free(&counts.all);
    return ok;
}

bool trials_run(struct trials *trials, char *const *command, const char *text, struct error *error)
{
    if ((!trials->options.before || prepare(trials, error)) &&
        measure(trials, command, text, error))
        return true;
    if (!trials->signal)
        trials->signal = measurement_pending_signal();
    return false;
}

void trials_close(struct trials *trials)
{
    for (size_t i = 0; i < COUNT_OF(trials->streams); i++)
        close_fd(&trials->streams[i]);
    vec_free(&trials->metrics);
    vec_free(&trials->values);
    interner_free(&trials->said);
}
