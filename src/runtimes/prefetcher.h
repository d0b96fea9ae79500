/* A live process's memory, for walks that mostly go where the last ones went. All that those wanted
 * is fetched in one system call, since a call for each pointer would take ten times as long.
 * A zeroed one is ready. */
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "base/vec.h"

#include <sys/types.h>

struct prefetcher {
    bool is_told; /* walks say what they expect to read, so nothing is guessed from the last */
    pid_t tid;
    struct memory_span at_hand;
    uint32_t walks;
    bool is_refused; /* the kernel has denied a read */
    VEC(struct wanted_page) pages;
    struct map page_numbers; /* each plus one */
    byte_vec bytes, joined;
};

/* Starts a walk, and fetches afresh. The caller already has `at_hand`, such as a copy of the stack.
 */
struct memory prefetcher_begin(struct prefetcher *prefetcher, pid_t tid,
                               struct memory_span at_hand);
/* Whether the process still has the first `size` bytes of what is at hand. */
bool prefetcher_confirms(struct prefetcher *prefetcher, size_t size);
void prefetcher_end(struct prefetcher *prefetcher);
void prefetcher_free(struct prefetcher *prefetcher);
