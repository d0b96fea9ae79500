/* What a stream of records has said so far about the threads that still run: their names, their
 * maps and the regions that they are in. It lets a file start in the middle of the stream. */
#pragma once

#include "record/sinks/command_snapshot.h"
#include "record/sinks/heap_snapshot.h"
#include "tasks/tasks.h"

struct process_snapshot {
    struct tasks tasks;
    struct heap_snapshot heap;
    struct command_snapshot commands;
    struct map open_regions;           /* by pid and tid */
    struct interner warnings, notices; /* which every later file repeats */
};

static inline struct process_snapshot process_snapshot_over(struct binaries *binaries)
{
    return (struct process_snapshot){.tasks = tasks_over(binaries)};
}

void process_snapshot_apply(struct process_snapshot *processes, const struct record *record);
/* Appends records without times that say the same. `attr` gives their layout. */
void process_snapshot_describe(struct process_snapshot *processes,
                               const struct perf_event_attr *attr, byte_vec *out);
void process_snapshot_free(struct process_snapshot *processes);
