/* What looks find out, on its way from the event loop to the pipeline. Each travels as a record of
 * the wait event, which gives it its place in time among the switches. None is ever stored. */
#pragma once

#include "perfdata/framer.h"
#include "sources/waits/futex.h"

enum { RECORD_WAIT_CAUSE = RECORD_FIRST_OF_TOOLS - 2, RECORD_LOCK_HOLDER };

#define OBJECT_SIZE 256

/* What the record's thread waits for, if it has not switched since `seen_at`. */
struct seen_cause {
    uint64_t seen_at;
    enum wait_reason reason;
    struct lock lock; /* its address is 0 without a futex */
    bool has_timeout;
    pid_t deadlocked_with;
    /* If a process is at the other end, its name follows the object. It may yet call exec. */
    pid_t peer;
    char peer_name[16];
    char object[OBJECT_SIZE];
};

/* Who held a lock that the record's thread and perhaps others waited for. Looks come
 * at random times, so each of these is a sample of the lock's contention. */
struct seen_holder {
    enum wait_reason reason;
    struct lock lock;
    pid_t holder;     /* or 0 if it is unknown */
    uint64_t waiting; /* the nanoseconds that this stands for, summed over the waiters */
};

/* A lock that a sampled thread held. */
struct held_lock {
    struct lock lock;
    double waiters; /* an estimate, if it has had many */
};

static inline void finding_encode(uint32_t type, struct bytes finding,
                                  const struct perf_event_attr *attr, const struct sample *at,
                                  byte_vec *out)
{
    size_t start = record_begin(out, type, 0);
    pack_bytes(out, finding.data, finding.size);
    record_end_with_id(out, start, attr, at);
}

static inline const void *finding_of(const struct record *record)
{
    return record->header + 1;
}
