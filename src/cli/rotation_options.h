/* The options of `record` that split a recording into several files, or keep only parts of it. */
#pragma once

#include "cli/command.h"
#include "record/recorder.h"
#include "record/sinks/flight.h"
#include "record/sinks/series.h"

struct rotation_options {
    bool overwrites, stamps_name;
    struct {
        bool is_given;
        uint64_t size, interval_ns;
    } switching;
    text_vec switch_events;
    uint64_t file_limit;
    double probe_cost_limit; /* from 0 to 1; 0 if it was not given */
    struct flight_options flight;
    struct trigger_options triggers;

    union {
        struct series series;
        struct flight flight;
    } sink;
};

extern const struct option rotation_option_table[];

/* NULL if the options agree. */
const char *rotation_options_contradiction(const struct rotation_options *rotation, bool appends);
/* Adds the events of --switch-output-event to the others, and points `recorder` into `rotation`. */
bool rotation_options_apply(struct rotation_options *rotation, struct recorder_options *recorder,
                            struct error *error);
void rotation_options_free(struct rotation_options *rotation);
