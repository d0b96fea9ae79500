#include "measure/loop.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "events/evlist.h"
#include "measure/signals.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEVER UINT64_MAX
/* A client that sends rubbish without end must not flood the terminal. */
#define COMPLAINT_LIMIT 10

struct loop {
    struct measurement *measurement;
    const struct loop_options *options;
    struct error *error;
    /* The caller's, the signals, the doorbell, two for each channel, the lifelines. */
    VEC(struct pollfd) watched;
    size_t next_switch; /* in the schedule */
    uint64_t next_tick; /* times are counted from the start */
    struct channel *stopped_by;
    unsigned complaints;
    bool avoids_signalfd;
    int command; /* its pidfd, which then stands in for SIGCHLD; or -1 */
};

static void run_hook(struct loop *loop, loop_hook *hook)
{
    enum ending *ending = &loop->measurement->ending;
    if (!hook || *ending == ENDING_FAILURE)
        return;
    enum loop_verdict verdict = hook(loop->options->context, loop->error);
    if (verdict == LOOP_FAILED)
        *ending = ENDING_FAILURE;
    else if (verdict == LOOP_STOP && !*ending)
        *ending = ENDING_STOP;
}

static void announce_switch(const struct loop *loop, const char *name, bool on)
{
    const struct measurement_options *options = &loop->measurement->options;
    if (name)
        note(options->announcements, "Event %s %s", name, on ? "enabled" : "disabled");
    else if (options->control->byte_fd.given)
        note(options->announcements, "Monitoring %s", on ? "resumed" : "paused");
    else
        note(options->announcements, "Events %s", on ? "enabled" : "disabled");
}

static bool switch_events(struct loop *loop, const char *name, bool on, struct error *error)
{
    struct measurement *measurement = loop->measurement;
    if (!descriptors_switch(&measurement->descriptors, name, on, error))
        return false;
    measurement->resumed = name ? measurement->resumed : on;
    if (!name)
        marks_note_switch(&measurement->marks, on);
    measurement_update_clock(measurement);
    run_hook(loop, loop->options->on_switch);
    return true;
}

/* The program's own pauses may be many, so they go unannounced. */
static void obey_program(void *context, const struct mark *mark)
{
    struct loop *loop = context;
    if (mark->kind == MARK_SNAPSHOT)
        run_hook(loop, loop->options->on_snapshot_mark);
    else if (!switch_events(loop, NULL, mark->kind == MARK_RESUME, loop->error))
        loop->measurement->ending = ENDING_FAILURE;
}

static enum name_match match_name(void *context, const char *name)
{
    const struct event_list *events = context;
    enum name_match match = NAME_UNKNOWN;
    vec_for_each (event, &events->all) {
        const char *names[] = {event->name, event->written_name, event->group_name};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (names[i] && starts_with(names[i], name))
                match = MAX(match, text_equal(names[i], name) ? NAME_KNOWN : NAME_INCOMPLETE);
    }
    return match;
}

static void announce_events(const struct measurement_options *options, const char *flag)
{
    vec_for_each (event, &options->events->all) {
        struct output line = output_to_memory();
        if (put_evlist_line(&line, options->events, event, *flag ? flag[1] : 0))
            note(options->announcements, "%s", output_text(&line));
        vec_free(&line.buffer);
    }
}

static bool obey(struct loop *loop, const struct request *request, struct error *error)
{
    switch (request->kind) {
    case REQUEST_ENABLE:
    case REQUEST_DISABLE:
        return switch_events(loop, *request->argument ? request->argument : NULL,
                             request->kind == REQUEST_ENABLE, error);
    case REQUEST_SNAPSHOT:
        run_hook(loop, loop->options->on_snapshot);
        return loop->options->on_snapshot || fail(error, "there is nothing to take a snapshot of");
    case REQUEST_EVLIST:
        announce_events(&loop->measurement->options, request->argument);
        return true;
    case REQUEST_PING:
        return true;
    default:
        return fail(error, "'%s' is unknown", request->argument);
    }
}

static void serve(struct loop *loop, struct channel *channel)
{
    struct measurement *measurement = loop->measurement;
    channel_transfer(channel);
    for (struct request request;
         !measurement->ending &&
         channel_next(channel, &request, match_name, measurement->options.events);) {
        if (request.kind == REQUEST_STOP) {
            measurement->ending = ENDING_STOP;
            measurement->was_told_to_stop = true;
            loop->stopped_by = channel;
            return;
        }
        struct error refusal;
        bool done = obey(loop, &request, &refusal);
        /* The answer goes first: the client's wait for it is part of what is measured. */
        channel_answer(channel, done && measurement->ending != ENDING_FAILURE);
        if (done && (request.kind == REQUEST_ENABLE || request.kind == REQUEST_DISABLE))
            announce_switch(loop, *request.argument ? request.argument : NULL,
                            request.kind == REQUEST_ENABLE);
        if (!done && loop->complaints++ < COMPLAINT_LIMIT)
            note(measurement->options.open.notes, "refused a control command: %s", refusal.message);
    }
}

static uint64_t next_switch_time(const struct loop *loop)
{
    const u64_vec *switches = &loop->measurement->options.control->schedule.switches;
    return loop->next_switch < switches->count ? switches->items[loop->next_switch] : NEVER;
}

static uint64_t time_limit(const struct loop *loop)
{
    return loop->options->time_limit_ns ? loop->options->time_limit_ns : NEVER;
}

static uint64_t alarm_time(const struct loop *loop)
{
    const uint64_t *alarm = loop->options->alarm;
    return alarm && *alarm ? *alarm - loop->measurement->started_at : NEVER;
}

static uint64_t left_out_time(const struct measurement *measurement)
{
    uint64_t due_at = measurement->target.left_out.due_at;
    return due_at ? due_at - MIN(due_at, measurement->started_at) : NEVER;
}

static void keep_time(struct loop *loop)
{
    struct measurement *measurement = loop->measurement;
    uint64_t now = monotonic_ns() - measurement->started_at;
    while (!measurement->ending && next_switch_time(loop) <= now) {
        bool on = loop->next_switch++ % 2 != measurement->descriptors.options.paused;
        if (switch_events(loop, NULL, on, loop->error))
            announce_switch(loop, NULL, on);
        else
            measurement->ending = ENDING_FAILURE;
    }
    signals_keep_time(measurement, now);
    if (left_out_time(measurement) <= now)
        left_out_read(&measurement->target.left_out);
    if (!measurement->ending && time_limit(loop) <= now)
        measurement->ending = ENDING_STOP;
    if (!measurement->ending && alarm_time(loop) <= now)
        run_hook(loop, loop->options->on_alarm);
    if (!measurement->ending && loop->next_tick <= now) {
        loop->next_tick = (now / loop->options->tick_ns + 1) * loop->options->tick_ns;
        run_hook(loop, loop->options->on_tick);
    }
}

static int descriptor_for_signals(struct loop *loop)
{
    const struct loop_options *options = loop->options;
    const struct workload *workload = &loop->measurement->workload;
    bool did_before = loop->avoids_signalfd;
    loop->avoids_signalfd =
        options->has_busy_signals && options->has_busy_signals(options->context);
    if (loop->avoids_signalfd && !did_before && loop->command < 0 && workload->pid)
        loop->command = (int)syscall(SYS_pidfd_open, workload->pid, 0);
    return loop->avoids_signalfd ? loop->command : loop->measurement->signals;
}

static void sleep_until_needed(struct loop *loop)
{
    struct measurement *measurement = loop->measurement;
    loop->watched.count = loop->options->fd_count;
    vec_push(&loop->watched, (struct pollfd){descriptor_for_signals(loop), POLLIN});
    vec_push(&loop->watched, (struct pollfd){marks_doorbell(&measurement->marks), POLLIN});
    for (size_t i = 0; i < measurement->channel_count; i++)
        channel_watch(&measurement->channels[i], vec_extend(&loop->watched, 2));
    vec_for_each (lifeline, &measurement->target.lifelines)
        vec_push(&loop->watched, (struct pollfd){lifeline->fd, POLLIN});

    uint64_t deadline = MIN(MIN(next_switch_time(loop), loop->next_tick), time_limit(loop));
    deadline = MIN(MIN(deadline, alarm_time(loop)), signals_deadline(measurement));
    deadline = MIN(deadline, left_out_time(measurement));
    uint64_t now = monotonic_ns() - measurement->started_at;
    if (marks_patience(&measurement->marks) != NEVER)
        deadline = MIN(deadline, now + marks_patience(&measurement->marks));
    struct timespec timeout = timespec_from_ns(MAX(deadline, now) - now);
    if (ppoll(loop->watched.items, loop->watched.count, deadline == NEVER ? NULL : &timeout, NULL) <
            0 &&
        errno != EINTR) {
        error_set_errno(loop->error, "cannot wait for events");
        measurement->ending = ENDING_FAILURE;
    }
}

static void check_lifelines(struct measurement *measurement, const struct pollfd *polled)
{
    struct target *target = &measurement->target;
    for (size_t i = target->lifelines.count; i--;) {
        if (!polled[i].revents)
            continue;
        target_drop_lifeline(target, i);
        if (!target->lifelines.count && !measurement->ending)
            measurement->ending = ENDING_TARGET;
    }
}

static void check_callers_fds(struct loop *loop)
{
    bool readable = false;
    for (size_t i = 0; i < loop->options->fd_count; i++) {
        struct pollfd *polled = &loop->watched.items[i];
        readable |= polled->revents != 0;
        if (polled->revents & ~POLLIN)
            polled->fd = -1;
    }
    if (readable && !loop->measurement->ending)
        run_hook(loop, loop->options->on_readable);
}

static void turn(struct loop *loop)
{
    struct measurement *measurement = loop->measurement;
    sleep_until_needed(loop);
    const struct pollfd *polled = &loop->watched.items[loop->options->fd_count];
    const struct pollfd *signals = polled++;
    if (polled++->revents || marks_patience(&measurement->marks) != NEVER)
        marks_drain(&measurement->marks);
    for (size_t i = 0; i < measurement->channel_count; i++, polled += 2)
        if (polled[0].revents || polled[1].revents)
            serve(loop, &measurement->channels[i]);
    if (signals->revents || loop->avoids_signalfd)
        signals_take(measurement);
    check_lifelines(measurement, polled);
    keep_time(loop);
    check_callers_fds(loop);
}

bool loop_run(struct measurement *measurement, const struct loop_options *options,
              struct error *error)
{
    struct loop loop = {
        .measurement = measurement, .options = options, .error = error, .command = -1};
    loop.next_tick = options->tick_ns ? options->tick_ns : NEVER;
    for (size_t i = 0; i < options->fd_count; i++)
        vec_push(&loop.watched, (struct pollfd){options->fds[i], POLLIN});
    if (!measurement->resumed)
        announce_switch(&loop, NULL, false);

    measurement->marks.on_request = obey_program;
    measurement->marks.context = &loop;
    while (!measurement->ending)
        turn(&loop);

    descriptors_stop(&measurement->descriptors);
    measurement->resumed = false;
    measurement_update_clock(measurement);
    measurement->ended_at = monotonic_ns();
    if (measurement->has_rendezvous)
        rendezvous_hang_up(&measurement->rendezvous);
    marks_finish(&measurement->marks, measurement->options.open.notes);
    if (!measurement->options.hides_left_out)
        left_out_warn(&measurement->target.left_out, measurement->options.open.notes);
    run_hook(&loop, options->on_end);
    if (loop.stopped_by)
        channel_answer(loop.stopped_by, measurement->ending != ENDING_FAILURE);
    close_fd(&loop.command);
    vec_free(&loop.watched);
    return measurement->ending != ENDING_FAILURE;
}
