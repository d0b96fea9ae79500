/* The options of `record`. */
#pragma once

#include "cli/measure_options.h"
#include "cli/rotation_options.h"

struct record_settings {
    struct event_options events;
    struct target_options target;
    struct control_options control;
    struct recorder_options recorder;
    text_vec region_functions;
    struct rotation_options rotation;
    bool append, overwrite, no_clobber;
    bool ignored; /* for flags that have no effect */
    bool per_thread, dry_run;
    bool quiet;
    uint64_t status_shown_at;
    struct notes notes;
    struct interner *warnings; /* optional: gains those that are said */
    bool is_brief;             /* the closing line leaves out what -v adds to it */
    bool is_recorded;          /* set once a file is complete */
};

extern const struct option sampling_option_table[], record_output_option_table[];

/* For settings that are, or start with, a struct record_settings. */
#define RECORD_OPTION_GROUPS                                                                     \
    {"Events", event_option_table, offsetof(struct record_settings, events)},                    \
        {"Samples", sampling_option_table, offsetof(struct record_settings, recorder.sampling)}, \
        {"Target", target_option_table, offsetof(struct record_settings, target)},               \
        {"Output", record_output_option_table}, {NULL, verbose_option_table},                    \
    {                                                                                            \
        "Control", control_option_table, offsetof(struct record_settings, control)               \
    }

/* These are in record.c. */
extern const struct record_settings default_record_settings;
/* Records the invocation's command, and returns the exit status. */
int record_as_set(struct invocation *invocation, struct record_settings *settings);
void record_settings_free(struct record_settings *settings);

/* uint64_t: the bytes of a ring, from a number of pages or a size. */
option_parser parse_ring_size;
option_parser parse_frequency; /* uint64_t */
option_parser parse_stacks;    /* struct stack_options */
