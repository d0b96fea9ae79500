#include "cli/record_summary.h"

#include "base/text.h"
#include "cli/command.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define EVENTS_TO_NAME 3

static bool has_status_line(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return is_live_terminal(STDERR_FILENO) && (foreground < 0 || foreground == getpgrp());
}

void show_status_line(const struct recording_summary *summary)
{
    /* A terminal that is stopped must not hold up the draining. */
    if (!has_status_line() || !poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0))
        return;
    const struct pipeline_progress *progress = &summary->progress;
    struct output out = output_to_fd(STDERR_FILENO, "standard error");
    /* The cursor returns to the start, so that the command's output goes over the line. */
    put_format(&out, "\r\033[Krecording: %" PRIu64 " samples, %s, ", progress->tally.samples,
               format_size(progress->size).text);
    put_text(&out, tally_summary(&progress->tally).text);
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
    count -= event_samples_wakers(&events->all.items[count - 1]);
    for (size_t i = 0; i < MIN(count, EVENTS_TO_NAME); i++)
        put_format(out, "%s%s", i ? ", " : "", events->all.items[i].name);
    if (count > EVENTS_TO_NAME)
        put_format(out, " and %zu more events", count - EVENTS_TO_NAME);
}

void print_recording_summary(const struct recording_summary *summary, bool is_brief)
{
    struct tally tally = summary->progress.tally;
    struct output line = output_to_memory();
    put_format(&line, "%s %" PRIu64 " sample%s of ", summary->destination ? "wrote" : "took",
               tally.samples, tally.samples == 1 ? "" : "s");
    put_event_names(&line, summary->events);
    if (summary->destination)
        put_format(&line, " to %s", summary->destination);
    if (summary->earlier_samples)
        put_format(&line, ", after %" PRIu64 " earlier ones", summary->earlier_samples);
    put_format(&line, " (%s", format_size(summary->progress.size).text);
    if (!is_brief)
        put_format(&line, ", %" PRIu64 " wake-up%s, %s", summary->wake_ups,
                   summary->wake_ups == 1 ? "" : "s", tally_summary(&tally).text);
    say("%s)", output_text(&line));
    vec_free(&line.buffer);
}

void warn_about_recording(const struct recording_summary *summary, const struct notes *notes)
{
    if (summary->progress.is_full)
        note(notes, WARNING_PREFIX PIPELINE_IS_FULL);
    tally_note(&summary->progress.tally, notes);
}
