#include "cli/record_summary.h"

#include "base/clock.h"
#include "base/shortage.h"
#include "base/text.h"
#include "cli/command.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define EVENTS_TO_NAME 3
#define NOTABLE_UNATTRIBUTED_TIME (10 * NS_PER_MS)
#define NOTABLE_UNATTRIBUTED_SHARE 0.05
/* With less CPU time than this, or more of it sampled, nothing is amiss. */
#define NOTABLE_CPU_TIME (100 * NS_PER_MS)
#define NOTABLE_SAMPLED_SHARE 0.7

static bool has_status_line(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return is_live_terminal(STDERR_FILENO) && (foreground < 0 || foreground == getpgrp());
}

static double unattributed_share(const struct pipeline_progress *progress)
{
    return (double)progress->unattributed_ns / (double)MAX(progress->wall_ns, 1);
}

/* Waits without a stack count by their time, as in a view: most are tiny, and many. */
static void put_quality(struct output *out, const struct tally *tally, double unattributed)
{
    /* Rounded down, so that 100% means all. */
    uint64_t stacks = tally_stacks(tally);
    uint64_t permille = (uint64_t)((double)tally->stacks[STACK_WHOLE] * 1000 * (1 - unattributed) /
                                   (double)MAX(stacks, 1));
    if (stacks || unattributed > 0)
        put_format(out, "%" PRIu64 ".%" PRIu64 "%% whole stacks, ", permille / 10, permille % 10);
    put_format(out, "%" PRIu64 " lost", tally_lost(tally));
}

void show_status_line(const struct recording_summary *summary)
{
    if (!has_status_line())
        return;
    const struct pipeline_progress *progress = &summary->progress;
    struct output out = output_to_fd(STDERR_FILENO, "standard error");
    /* The cursor returns to the start, so that the command's output goes over the line. */
    put_format(&out, "\r\033[Krecording: %" PRIu64 " samples, %s, ", progress->tally.samples,
               format_size(progress->size).text);
    put_quality(&out, &progress->tally, unattributed_share(progress));
    put_char(&out, '\r');
    struct error nowhere_to_report;
    output_close(&out, &nowhere_to_report);
}

void clear_status_line(void)
{
    if (has_status_line())
        fputs("\033[K", stderr);
}

static void put_event_names(struct output *out, const struct event_list *events)
{
    size_t count = events->all.count - 1;
    for (size_t i = 0; i < MIN(count, EVENTS_TO_NAME); i++)
        put_format(out, "%s%s", i ? ", " : "", events->all.items[i].name);
    if (count > EVENTS_TO_NAME)
        put_format(out, " and %zu more events", count - EVENTS_TO_NAME);
}

static bool uses_frame_pointers(const struct event_list *events)
{
    vec_for_each (event, &events->all)
        if (event->attr.sample_type & PERF_SAMPLE_STACK_USER)
            return false;
    return true;
}

void print_recording_summary(const struct recording_summary *summary)
{
    struct tally tally = summary->progress.tally;
    const struct event *first = summary->events->all.items;
    if (first->implicit && event_is_clock(first) && !starts_with(first->written_name, "cpu-clock"))
        say("this machine has no cycle counter to sample, so cpu-clock was sampled");
    /* Nothing tells whether a chain of frame pointers is whole. */
    if (uses_frame_pointers(summary->events))
        memset(tally.stacks, 0, sizeof tally.stacks);

    struct output line = output_to_memory();
    put_format(&line, "%s %" PRIu64 " sample%s of ", summary->destination ? "wrote" : "took",
               tally.samples, tally.samples == 1 ? "" : "s");
    put_event_names(&line, summary->events);
    if (summary->destination)
        put_format(&line, " to %s", summary->destination);
    if (summary->earlier_samples)
        put_format(&line, ", after %" PRIu64 " earlier ones", summary->earlier_samples);
    put_format(&line, " (%s, %" PRIu64 " wake-up%s, ", format_size(summary->progress.size).text,
               summary->wake_ups, summary->wake_ups == 1 ? "" : "s");
    put_quality(&line, &tally, unattributed_share(&summary->progress));
    say("%s)", output_text(&line));
    vec_free(&line.buffer);
}

static void note_survivors(const struct survivors *survivors)
{
    if (survivors->count == 1)
        say("warning: the command has left %s running, and the recording lacks the rest of its time",
            survivors->name);
    else if (survivors->count)
        say("warning: the command has left %zu processes running, such as %s, and the recording "
            "lacks the rest of their time",
            survivors->count, survivors->name);
}

void warn_about_recording(const struct recording_summary *summary)
{
    const struct pipeline_progress *progress = &summary->progress;
    tally_note(&progress->tally, &notes_to_stderr);
    tally_note_cuts(&progress->tally, &notes_to_stderr);
    if (progress->unattributed_ns >= NOTABLE_UNATTRIBUTED_TIME &&
        unattributed_share(progress) > NOTABLE_UNATTRIBUTED_SHARE)
        say("warning: %.1f%% of the time is in waits without a stack. Only root sees where a thread "
            "is preempted, or blocks for just a moment.",
            100 * unattributed_share(progress));
    if (progress->is_full)
        say("recording stopped at the size of --max-size");
    if (summary->lost_task_records)
        say("warning: %" PRIu64 " records about threads and maps were lost, so some samples lack "
            "names or callers. Drain sooner with -r 1.",
            summary->lost_task_records);
    int shortage = shortage_take();
    if (shortage)
        say("warning: names and callers may be missing, for a file could not be read: %s",
            strerror(shortage));

    note_survivors(&summary->survivors);

    double share = (double)progress->sampled_period / (double)MAX(summary->counted_ns, 1);
    if (summary->counted_ns >= NOTABLE_CPU_TIME && share < NOTABLE_SAMPLED_SHARE &&
        !progress->is_full && !summary->overwrites && !tally_lost(&progress->tally) &&
        !progress->tally.throttles && !summary->events->all.items->attr.exclude_user)
        say("warning: the samples cover only %.0f%% of the %.2f s of CPU time. The rest went %sto threads "
            "that lived for less than one period, which a higher -F would show.",
            100 * share, (double)summary->counted_ns / NS_PER_S,
            summary->events->all.items->attr.exclude_kernel
                ? "to the kernel, which was not sampled, or "
                : "");
}
