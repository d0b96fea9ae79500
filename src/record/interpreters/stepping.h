/* Gives the unwinder the runtime that steps through a process's generated code, and keeps what that
 * has learnt of the process. It belongs to one thread at a time. A zeroed one is ready. */
#pragma once

#include "record/interpreters/interpreters.h"
#include "tasks/space.h"

struct stepping {
    struct map by_pid;

    /* Of the current sample. */
    const struct stepped_process *process;
    struct runtime_walk walk;
    pid_t tid;
    byte_vec last_read;
};

/* The result serves for this sample only, and is empty unless the process has such a runtime.
 * `interpreters` may be NULL. */
struct generated_code stepping_begin(struct stepping *stepping, struct interpreters *interpreters,
                                     const struct sample *sample,
                                     const struct address_space *space);
/* For a process that has ended. */
void stepping_forget(struct stepping *stepping, pid_t pid);
void stepping_free(struct stepping *stepping);
