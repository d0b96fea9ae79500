/* The options of `record` that cut a recording into several files, or keep only parts of it. */
#pragma once

#include "cli/command.h"
#include "record/recorder.h"
#include "record/sinks/flight.h"
#include "record/sinks/series.h"

struct cutting {
    bool overwrites, stamps_name;
    struct {
        bool is_given;
        uint64_t size, interval_ns;
    } switching;
    text_vec switch_events;
    uint64_t file_limit;
    struct flight_options flight;
    struct trigger_options triggers;

    union {
        struct series series;
        struct flight flight;
    } sink;
};

extern const struct option cutting_option_table[];

/* NULL if the options agree. */
const char *cutting_contradiction(const struct cutting *cutting, bool appends);
/* Adds the events of --switch-output-event to the others, and points `recorder` into `cutting`. */
bool cutting_apply(struct cutting *cutting, struct recorder_options *recorder, struct error *error);
void cutting_free(struct cutting *cutting);
