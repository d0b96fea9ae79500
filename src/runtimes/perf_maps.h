/* Gets Node, the JVM and CPython to name their programs' functions in perf maps, and removes the
 * files afterwards. A zeroed one has done nothing. */
#pragma once

#include "base/error.h"
#include "record/process/process_table.h"

struct runtimes {
    const struct runtime *set_up; /* or NULL */
    int64_t set_up_at;
    text_vec files; /* to remove */
    struct arena arena;
};

/* If the command starts a runtime, changes the environment for it. Call it before any thread. */
void runtimes_set_up(struct runtimes *runtimes, char *const *command, const struct notes *notes);
/* For a process that runs already: asks it for its names if it can be asked, and otherwise says
 * how it should have been started. */
void runtimes_meet(struct runtimes *runtimes, struct process_table *held, pid_t pid,
                   const struct notes *notes);
/* Asks each JVM that still runs for its names. */
void runtimes_ask_again(struct runtimes *runtimes, struct process_table *held,
                        const struct notes *notes);
/* Once the names are stored and the command has ended. Perf maps can be kept. */
void runtimes_clean_up(struct runtimes *runtimes, struct process_table *held, bool keeps_maps);
