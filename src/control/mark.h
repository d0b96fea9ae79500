/* A mark is something that a thread of the measured program reports, or that a probe sees it do. */
#pragma once

#include "base/common.h"

#include <linux/perf_event.h>

#define MARK_NAME_LIMIT 127
#define MARK_COUNTER_LIMIT 24

enum mark_kind {
    MARK_BEGIN = 1,
    MARK_END,
    MARK_PAUSE,
    MARK_RESUME,
    MARK_SNAPSHOT,
    MARK_GONE, /* the thread has ended, or runs another program */
    MARK_LEFT, /* its innermost region is over, though no end was seen */
};

/* A thread's own counter. One that could not be read is all zero. */
struct reading {
    uint64_t value, enabled, running;
};

struct mark {
    enum mark_kind kind;
    int32_t pid, tid;
    uint64_t time;
    const char *name;
    bool name_was_cut;
    bool is_call; /* of a function, whose recursion stays in one region */
    /* Counts up where the readings miss some of what happened since the thread's last mark. */
    uint32_t gaps;
    const struct reading *readings; /* one for each counter; NULL for MARK_GONE and MARK_LEFT */
};

typedef void mark_handler(void *context, const struct mark *mark);

/* What each thread counts for itself. A group's counters are together. */
struct mark_counters {
    size_t count;
    struct mark_counter {
        struct perf_event_attr attr;
        uint32_t event;     /* its index in the measurement's list */
        uint8_t group_size; /* 0 for all but a group's first */
        bool user_reads;    /* its thread may try to read it without a system call */
    } all[MARK_COUNTER_LIMIT];
};
