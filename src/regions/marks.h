/* A measurement's regions, pauses and snapshots, from the program's own calls or from probes on its
 * functions. The measurement opens and closes this, and its loop drains it. */
#pragma once

#include "control/region_channel.h"
#include "events/event.h"
#include "probes/probes.h"
#include "regions/tracker.h"

/* A zeroed one follows no regions, but still lets the program pause and resume. */
struct region_options {
    text_vec functions; /* each call of these is a region, in place of the program's own */
    double cost_limit;  /* for their probes, as probe_options has it */
    bool hides_cost;
    bool has_clock; /* otherwise times are monotonic */
    int clock;

    struct region_table *table;
    bool counts;       /* each region gets its share of the events, in the table */
    byte_vec *records; /* gains the records that store the regions */
    /* Runs in the loop, within about 10 ms of each call's end. */
    void (*on_call)(void *context, const struct region_call *call);
    void *context;
};

struct marks {
    struct region_options options;
    struct region_channel channel;
    struct probes *probes;
    struct mark_counters counters;
    struct region_tracker tracker;

    /* Gets each pause, resumption and snapshot; optional. */
    mark_handler *on_request;
    void *context;
};

/* Returns what the command needs in its environment, or NULL. */
const char *marks_open(struct marks *marks, const struct region_options *options, bool has_command,
                       bool starts_paused, const struct notes *notes);
/* Once the events are open, and before the command runs. */
void marks_choose_counters(struct marks *marks, const struct event_list *events,
                           const struct host *host, const struct notes *notes);
/* Finds the functions in a process, and starts to follow them. If `is_held`, that is a command
 * that hold_prepare() has been called for and that has been released; it goes on or is killed. */
bool marks_watch_functions(struct marks *marks, pid_t pid, bool is_held, const struct host *host,
                           const struct notes *notes, struct error *error);

/* Polls as readable when a drain is due; may be -1. */
int marks_doorbell(const struct marks *marks);
/* How soon a drain is due anyway, in nanoseconds; UINT64_MAX for never. */
uint64_t marks_patience(const struct marks *marks);
void marks_drain(struct marks *marks);
void marks_note_switch(struct marks *marks, bool on);
/* Takes in the last marks, and notes all that went wrong. */
void marks_finish(struct marks *marks, const struct notes *notes);
void marks_close(struct marks *marks);
