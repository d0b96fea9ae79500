/* The course of any measurement, counted or sampled:
 *
 *     measurement_open()    corks the command or waits for a client, and opens the events, all off
 *                           (now map rings, and describe what already runs)
 *     measurement_start()   enables them, and releases the command or answers the client
 *     loop_run()            until it ends; the events are then off (loop.h)
 *                           (now drain the rings, and finish the file)
 *     measurement_finish()  sees the command to its end
 *     measurement_close()   gives the exit status; call it however far things got
 *
 * Opening blocks SIGINT, SIGTERM, SIGHUP and SIGCHLD for good, so that none can cut the writing of
 * results short. Start any threads after it. */
#pragma once

#include "control/channel.h"
#include "control/options.h"
#include "control/rendezvous.h"
#include "regions/marks.h"
#include "workload/target.h"
#include "workload/workload.h"

/* What it points to must outlast the measurement. */
struct measurement_options {
    struct event_list *events;
    const struct target_options *target;
    const struct control_options *control;
    struct workload_options workload; /* its command may be NULL or empty */
    struct open_options open;         /* `on_exec` and `paused` are worked out here */
    /* Gets, without a prefix, the lines that perf prints too: "Events enabled", evlist's answer. */
    const struct notes *announcements;
    struct region_options regions;
};

enum ending {
    ENDING_NONE,
    ENDING_COMMAND, /* the command ended */
    ENDING_TARGET,  /* all that was attached to ended */
    ENDING_CLIENT,  /* the client of --wait-on sent SIGINT */
    ENDING_SIGNAL,
    ENDING_STOP, /* a `stop` command, the time limit, or a hook */
    ENDING_FAILURE,
};

struct measurement {
    struct measurement_options options;
    struct descriptors descriptors;
    struct target target;
    struct workload workload; /* its pid is 0 if there is no command */

    uint64_t started_at, ended_at; /* on the monotonic clock */
    enum ending ending;
    int signal;            /* for ENDING_SIGNAL */
    bool was_told_to_stop; /* by a control command */

    /* The rest is shared with the loop only. */
    int signals;
    bool signal_reached_command; /* it was sent to the whole process group */
    bool was_signalled_again, awaits_witness;
    uint64_t reminder_at;   /* when to say that uncork waits for the command; or 0 */
    bool command_was_ended; /* by uncork */
    bool exec_failed;
    struct marks marks;
    struct channel channels[2];
    size_t channel_count;
    struct rendezvous rendezvous;
    bool has_rendezvous;
    bool resumed;             /* by the last switch of all events, even if there are none */
    uint64_t measured_ns;     /* before `measuring_since` */
    uint64_t measuring_since; /* 0 while paused */
};

/* What the options will measure; for choices that must be made before opening. */
enum target_kind measurement_target_kind(const struct measurement_options *options);

bool measurement_open(struct measurement *measurement, const struct measurement_options *options,
                      struct error *error);
/* Returns once the command's exec has succeeded. */
bool measurement_start(struct measurement *measurement, struct error *error);
/* A command that still runs gets SIGTERM, unless it is the client of --wait-on, or has had
 * the signal that ended the measurement. */
void measurement_finish(struct measurement *measurement);
/* `succeeded` is whether all of uncork's own work did. */
int measurement_close(struct measurement *measurement, bool succeeded);

/* A SIGINT, SIGTERM or SIGHUP that no measurement has read yet, or 0. One that is sent to the whole
 * group, as Ctrl-C is, can end a held command first, which then looks like a failure to set up. */
int measurement_pending_signal(void);

/* For how long any event that can be paused has been on. */
uint64_t measurement_measured_ns(const struct measurement *measurement);

/* For the loop: to be called after events were switched. */
void measurement_update_clock(struct measurement *measurement);
