/* Turns the hits of probes into the marks of calls. The stack pointer tells which call an exit
 * belongs to, and which calls were left without passing one. A zeroed set is ready. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "control/mark.h"

enum hit_kind {
    HIT_ENTRY,
    HIT_EXIT,
    HIT_WHOLE_CALL, /* the function's first instruction returns */
    HIT_BARE_CALL,  /* its exits are not watched */
    HIT_SWITCH,     /* only brings the counts up to date */
    HIT_THREAD_END,
};

struct hit {
    uint64_t time, sequence;
    enum hit_kind kind;
    const char *name;
    int32_t pid, tid;
    uint32_t cpu;
    uint64_t sp; /* as it was at the function's entry */
    /* Each thread has a set of counters on each CPU, and a hit reads only the one where it is. */
    uint64_t enabled, running, values[MARK_COUNTER_LIMIT];
};

struct hits {
    size_t counter_count;
    bool has_switches; /* so no count is ever out of date */
    uint64_t left_calls;

    VEC(struct hit) waiting;
    uint64_t added;
    struct map threads;
};

void hits_add(struct hits *hits, const struct hit *hit);
/* Passes on the hits before `time`, which all rings must have delivered. UINT64_MAX also ends all
 * threads. */
void hits_release(struct hits *hits, uint64_t time, uint64_t now, mark_handler *handle,
                  void *context);
