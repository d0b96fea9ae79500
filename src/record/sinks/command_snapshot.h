/* The latest command line of each process that still runs, for a file that starts in the middle of
 * a stream of records. A zeroed one is empty. */
#pragma once

#include "tasks/tasks.h"

struct command_snapshot {
    struct map by_pid;
    size_t kept_count; /* after the last sweep */
};

/* `tasks` has had the same records. */
void command_snapshot_apply(struct command_snapshot *commands, const struct tasks *tasks,
                            const struct record *record);
void command_snapshot_describe(const struct command_snapshot *commands, const struct tasks *tasks,
                               byte_vec *out);
void command_snapshot_free(struct command_snapshot *commands);
