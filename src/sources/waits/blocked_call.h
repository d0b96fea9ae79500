/* Where a blocked thread is, as procfs tells it. */
#pragma once

#include "host/host.h"

#include <sys/types.h>

#define OUTSIDE_SYSTEM_CALLS (-1)

struct blocked_call {
    pid_t pid, tid;
    int64_t number;
    uint64_t arguments[6];
    uint64_t sp, pc;
};

enum sight { SIGHT_NONE, SIGHT_RUNNABLE, SIGHT_BLOCKED, SIGHT_REFUSED };

/* Takes the content of a thread's "syscall" file. */
enum sight blocked_call_parse(struct blocked_call *call, const char *text);
/* Fills in all but the ids. The cause of a refusal is in errno. */
enum sight blocked_call_read(struct blocked_call *call, const struct host *host);
