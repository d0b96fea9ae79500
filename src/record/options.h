/* What a recorder is asked to do, and what it tells of the result. */
#pragma once

#include "measure/measurement.h"
#include "measure/sampling.h"
#include "record/pipeline/pipeline.h"
#include "record/sinks/file_sink.h"
#include "record/triggers.h"

struct recording_summary {
    struct pipeline_progress progress; /* of this run */
    const struct event_list *events;   /* the last is the tracker */
    const char *destination;           /* NULL unless it is one file */
    enum ending ending;
    uint64_t wake_ups;
    uint64_t earlier_samples; /* those that were appended to */
};

struct recorder_options {
    struct measurement_options measurement;
    struct sampling_options sampling;
    char *const *command_line;

    struct file_options file;
    struct sink *sink; /* in place of the file, or NULL */
    struct trigger_options triggers;
    size_t first_trigger_event, past_trigger_events; /* a sample of one of these is a trigger */
    bool counts_overwritten;                         /* as lost, for a sink that is rotated often */
    uint64_t size_limit;
    bool embeds_names;

    uint64_t ring_size;    /* 0 to choose one */
    size_t drain_threads;  /* likewise */
    int realtime_priority; /* 0 for none */

    /* Optional. The first runs after each drain, and returns false to stop. The second runs once
     * all is written. */
    bool (*on_progress)(void *context, const struct recording_summary *summary);
    void (*on_finish)(void *context, const struct recording_summary *summary);
    void *context;
};
