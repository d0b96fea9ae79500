/* The settings that uncork was started with. It changes some for its own work, and a workload
 * must see none of those changes. Descriptors need no record: all of uncork's close on exec. */
#pragma once

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

struct inheritance {
    sigset_t blocked;
    sigset_t ignored;
    struct rlimit open_files;
    struct rlimit locked_memory;
    int scheduler;
    struct sched_param priority;
};

/* Call it before changing any of them. */
void inheritance_save(struct inheritance *saved);
/* Safe between fork and exec. */
void inheritance_restore(const struct inheritance *saved);
