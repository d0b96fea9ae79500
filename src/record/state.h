/* The parts of a recorder. set_up.c makes them, following.c feeds them while the program runs, and
 * recorder.c takes a recording from its start to its end. */
#pragma once

#include "record/drain/drainer.h"
#include "record/off_cpu.h"
#include "record/options.h"
#include "record/process/command_lines.h"
#include "record/warning_log.h"
#include "sources/cputime/cputime.h"
#include "sources/heap/heap_source.h"

struct recorder {
    const struct recorder_options *options;
    struct event_list *events;
    struct measurement measurement;
    struct metadata live, stored;
    struct file_sink file;
    struct sink *sink;
    struct triggers triggers;
    uint64_t rotations;
    bool has_overwrite_rings, has_stopped;
    struct mapped_files held;
    struct drainer drainer;
    struct off_cpu off_cpu;
    struct cputime cputime;
    struct command_lines command_lines;
    struct heap_source heap;
    struct heap_tracker heap_tracker;
    struct same_cpu *same_cpu;
    struct outer_stacks *outer_stacks;
    struct interpreters *interpreters;
    struct pipeline *pipeline;
    fd_vec watched;
    uint64_t drain_interval;
    byte_vec round;
    struct warning_log warnings;
    struct recording_summary summary;
};
