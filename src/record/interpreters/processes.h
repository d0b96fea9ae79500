/* The processes that run an interpreter, as the drain learns of them from their maps. */
#pragma once

#include "record/interpreters/detection.h"
#include "record/process/mapped_files.h"

struct interpreter_process {
    const struct interpreter_binary *binary; /* NULL if it has none */
    uint64_t load_bias;
    uint64_t code_start, code_end; /* of that binary, where it lies */
    uint64_t number;               /* no other has it, nor this one after an exec */
};

struct interpreter_processes {
    struct mapped_files *held;
    const struct host *host;
    const struct notes *notes;
    bool has_chains; /* some event has; if not, only a runtime that steps is of use */

    /* For the drain. */
    struct map binaries; /* by descriptor */
    uint64_t last_number;
    bool has_told_of_refusal;
    byte_vec records; /* that mark an interpreter's code, for the caller to take */

    struct map living_stepped; /* their pids */

    pthread_mutex_t lock;
    struct map by_pid;  /* those whose runtime reads at the sample */
    struct map stepped; /* those whose runtime steps; they stay, as their samples come later */
};

/* Takes each record about tasks, in time order, after `held` has. */
void interpreter_processes_follow(struct interpreter_processes *all, const struct record *record);
/* Any thread may call these two. */
struct interpreter_process interpreter_processes_get(struct interpreter_processes *all, pid_t pid);
struct interpreter_process interpreter_processes_get_stepped(struct interpreter_processes *all,
                                                             pid_t pid);
void interpreter_processes_free(struct interpreter_processes *all);
