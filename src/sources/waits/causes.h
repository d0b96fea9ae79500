/* Tells from a blocked thread's system call what it waits for. */
#pragma once

#include "sources/waits/findings.h"
#include "sources/waits/peers.h"

struct cause_finder {
    const struct host *host;
    struct watched_threads *threads;
    struct peers peers;
};

struct cause_finder cause_finder_of(const struct host *host, struct watched_threads *threads);
/* `memory` is the thread's. Nothing that it asks of the kernel can block on a slow file. */
struct seen_cause cause_find(struct cause_finder *finder, const struct blocked_call *call,
                             struct memory memory);
void cause_finder_free(struct cause_finder *finder);
