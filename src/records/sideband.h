/* The kernel's records that are not samples: they tell what ran, and where its code was. */
#pragma once

#include "base/build_id.h"
#include "records/sample.h"

/* The kernel names a mapped file by its build id or by its inode, never both. */
struct file_identity {
    struct build_id build_id;
    uint32_t major, minor;
    uint64_t inode, generation;
};

struct mmap_record { /* MMAP and MMAP2 */
    int32_t pid, tid;
    uint64_t start, size, offset;
    struct file_identity file;
    uint32_t protection, flags;
    const char *path;
};

struct comm_record {
    int32_t pid, tid;
    const char *name;
};

struct task_record { /* FORK and EXIT */
    int32_t pid, parent_pid, tid, parent_tid;
    uint64_t time;
};

struct lost_record { /* LOST, and LOST_SAMPLES without an id */
    uint64_t id, count;
};

struct switch_record { /* SWITCH_CPU_WIDE: the thread before or after */
    int32_t other_pid, other_tid;
};

struct namespaces_record {
    int32_t pid, tid;
    struct words links; /* device and inode, in pairs */
};

struct ksymbol_record {
    uint64_t start;
    uint32_t size;
    uint16_t kind, flags;
    const char *name;
};

struct cgroup_record {
    uint64_t id;
    const char *path;
};

struct deferred_record {
    uint64_t cookie;
    struct words chain;
};

union sideband {
    struct mmap_record mmap;
    struct comm_record comm;
    struct task_record task;
    struct lost_record lost;
    struct switch_record context_switch;
    struct namespaces_record namespaces;
    struct ksymbol_record ksymbol;
    struct cgroup_record cgroup;
    struct deferred_record deferred;
};

/* Fills the member for the record's type, which points into the record. Returns the bytes used,
 * with the header and without the sample id, or 0 if the record is too short. A type without a
 * member uses all of its bytes. */
size_t sideband_decode(const struct perf_event_header *header, union sideband *body);

/* Appends a record of type MMAP, MMAP2, COMM, FORK, EXIT, CGROUP, LOST or LOST_SAMPLES.
 * `sample` gives its misc bits and its sample id. */
bool sideband_encode(const struct perf_event_attr *attr, uint32_t type, const union sideband *body,
                     const struct sample *sample, byte_vec *out);
