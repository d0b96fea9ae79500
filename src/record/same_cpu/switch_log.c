#include "record/same_cpu/switch_log.h"

#include "base/io.h"
#include "events/open.h"

#include <unistd.h>

struct switch_record {
    struct perf_event_header header;
    uint64_t time;
};

bool switch_log_open(struct switch_log *log, pid_t tid, int clock)
{
    struct perf_event_attr attr = dummy_attr();
    attr.context_switch = attr.write_backward = attr.sample_id_all = attr.use_clockid = 1;
    attr.sample_type = PERF_SAMPLE_TIME;
    attr.clockid = clock;
    int fd = attr_open(&attr, place_of_thread(tid));
    bool is_mapped = fd >= 0 && ring_map_overwriting(&log->ring, fd, (size_t)getpagesize());
    /* The mapping keeps the event alive. */
    close_fd(&fd);
    log->ring.fd = -1;
    return is_mapped;
}

/* The ring is written backward, so the newest record is at its head. The kernel writes a
 * switch-in before the thread returns to its own code. */
struct last_switch switch_log_last(const struct switch_log *log)
{
    const struct ring *ring = &log->ring;
    __sync_synchronize();
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    struct switch_record record;
    size_t at = head & (ring->size - 1);
    if (at % sizeof record)
        return (struct last_switch){0};
    memcpy(&record, ring->data + at, sizeof record);
    return (struct last_switch){.time = record.time,
                                .is_out = record.header.type == PERF_RECORD_SWITCH &&
                                          record.header.misc & PERF_RECORD_MISC_SWITCH_OUT,
                                .was_preempted =
                                    record.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT};
}

void switch_log_close(struct switch_log *log)
{
    ring_unmap(&log->ring);
}
