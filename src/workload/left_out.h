/* Watches the children that a process already had when it was attached to, and that are therefore
 * not measured, so that the busy ones can be named. A zeroed one watches nothing. */
#pragma once

#include "base/error.h"
#include "host/threads.h"

struct left_out_child {
    pid_t pid;
    char name[16];
    bool has_ended;
    uint64_t first_ns, latest_ns; /* of CPU time, with that of the children it has waited for */
};

struct left_out {
    const struct host *host;
    VEC(struct left_out_child) children;
    uint64_t began_at, due_at; /* on the monotonic clock; the second is 0 if there are none */
};

/* Call it before the attach, since later children inherit the events. */
void left_out_begin(struct left_out *left_out, const struct host *host, const pid_vec *parents);
/* Call it at `due_at`: nothing can be read of a child that has ended. */
void left_out_read(struct left_out *left_out);
void left_out_warn(struct left_out *left_out, const struct notes *notes);
void left_out_free(struct left_out *left_out);
