/* The options and the state of a measurement. measurement.h describes its course. */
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
    bool hides_left_out; /* gives no warning about the busy children that -p does not follow */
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

static inline bool measurement_has_command(const struct measurement_options *options)
{
    return options->workload.command && options->workload.command[0];
}

/* What the options will measure; for choices that must be made before opening. */
static inline enum target_kind measurement_target_kind(const struct measurement_options *options)
{
    return options->control->wait_on
               ? TARGET_PROCESSES
               : target_kind_of(options->target, measurement_has_command(options));
}
