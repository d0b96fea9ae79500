/* What can prevent the same-CPU read, and how to allow it. */
#pragma once

#include "host/host.h"

#include <sys/types.h>

enum same_cpu_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_ENDED,   /* the thread has */
    OBSTACLE_REFUSED, /* this user may not read its memory */
    OBSTACLE_NO_ROOM, /* for a descriptor, a ring or a thread */
    OBSTACLE_CPUS,    /* a reader may not run on its CPU */
    OBSTACLE_LATE,    /* the thread ran on before it was read */
    OBSTACLE_COUNT
};

struct obstacle_text {
    const char *cause, *remedy;
};

/* Asks the kernel, without reading anything. If not, the cause is in errno. */
bool may_read_memory(pid_t tid);
struct obstacle_text explain_obstacle(enum same_cpu_obstacle obstacle, const struct host *host);
/* What is to be expected on this machine, and whether even a command that uncork starts meets it.
 */
enum same_cpu_obstacle foresee_obstacle(const struct host *host, bool *affects_all);
