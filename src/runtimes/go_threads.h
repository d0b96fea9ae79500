/* Reads where a thread of a 64-bit Go program has its stacks, from the runtime's structures: a `g`
 * describes a goroutine or a system stack, and an `m` a thread. */
#pragma once

#include "base/memory.h"
#include "unwind/go_thread.h"

/* What stays the same for as long as the thread belongs to Go. Zeroed while it is not known. */
struct go_anchor {
    uint64_t m, system_g;
    uint64_t current_g; /* where the `m` points to its goroutine */
};

struct go_stacks {
    struct go_thread thread;
    uint64_t system_start, system_end;
};

/* `g` is one that the thread has run. Fails if that has since left it. */
bool go_find_anchor(struct memory memory, uint64_t g, int32_t tid, struct go_anchor *anchor);

enum go_reading {
    GO_READ,
    GO_IN_FLUX,     /* the thread is changing goroutines */
    GO_THREAD_GONE, /* the anchor is no longer this thread's */
};

enum go_reading go_read_stacks(struct memory memory, const struct go_anchor *anchor, int32_t tid,
                               struct go_stacks *stacks);
