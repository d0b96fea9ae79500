/* The options of `record`. */
#pragma once

#include "capture/recorder.h"
#include "cli/measure_options.h"

struct record_settings {
    struct event_options events;
    struct target_options target;
    struct control_options control;
    struct recorder_options recorder;
    bool append, overwrite, no_clobber;
    bool quiet;
    int verbosity;
};

extern const struct option_group record_option_groups[];

/* uint64_t: the bytes of a ring, from a number of pages or a size. */
option_parser parse_ring_size;
