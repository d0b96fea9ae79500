/* Gets Node and the JVM to name their programs' functions in perf maps, and removes the files
 * afterwards. A zeroed one has done nothing. */
#pragma once

#include "base/error.h"
#include "record/process/process_table.h"
#include "runtimes/launch.h"
#include "workload/workload.h"

struct runtimes {
    struct launch launch;
    text_vec files; /* to remove */
    struct arena arena;
};

/* If the command starts a runtime, has it started with the flags that it needs. */
void runtimes_set_up(struct runtimes *runtimes, struct workload_options *workload,
                     const struct notes *notes);
/* For a process that runs already: asks it for its names if it can be asked, and otherwise says
 * how it should have been started. */
void runtimes_meet(struct runtimes *runtimes, struct process_table *held, pid_t pid,
                   const struct notes *notes);
/* Asks each JVM that still runs for its names. */
void runtimes_ask_again(struct runtimes *runtimes, struct process_table *held,
                        const struct notes *notes);
/* Once the names are stored and the command has ended. Perf maps can be kept. */
void runtimes_clean_up(struct runtimes *runtimes, pid_t command, bool keeps_maps);
