/* What a recording says about itself: its events, its machine, its binaries. The reader fills one,
 * and the writer stores one. A zeroed one is empty, and owns all that it points to. */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/intern.h"
#include "perfdata/format.h"
#include "records/layout.h"

struct recorded_event {
    struct perf_event_attr attr;
    struct sample_layout layout;
    const char *name;
    bool name_is_derived; /* from the attr, for want of a stored one */
    u64_vec ids;
    uint32_t index;
    uint32_t leader;        /* the index of its group's first event */
    uint32_t group_size;    /* for a leader of others, with itself; otherwise 0 */
    const char *group_name; /* or NULL */
};

struct recorded_binary {
    const char *path;
    struct build_id build_id;
    uint16_t cpu_mode;
};

#define NAMES_VERSION 2 /* of the tables that are written now */

struct stored_names {
    struct bytes bytes;
    uint16_t version;
};

struct metadata {
    VEC(struct recorded_event *) events;
    struct map events_by_id;
    struct map tracepoint_names; /* by config, in old recordings */
    VEC(struct recorded_binary) binaries;
    struct interner binary_keys;          /* path and build id, numbered as `binaries` */
    struct map binaries_by_path;          /* its hash -> the index of the first + 1 */
    struct bytes features[FEATURE_LIMIT]; /* as stored; `data` is NULL for an absent one */
    VEC(struct stored_names) name_tables; /* embedded names, for symbols/embedded.h */
    VEC(struct bytes) region_logs;        /* for perfdata/region_log.h */
    VEC(struct bytes) command_logs;       /* for perfdata/command_log.h */
    VEC(struct bytes) unsampled_logs;     /* for perfdata/unsampled_log.h */
    VEC(struct bytes) heap_logs;          /* for perfdata/heap_log.h */
    VEC(struct bytes) blame_logs;         /* for perfdata/blame_log.h */
    struct interner warnings, notices;    /* of the recorder */
    uint64_t duration; /* in ns, without pauses; 0 unless the samples stand for all CPU time */

    struct file_header header; /* as read, in this machine's byte order */
    int64_t modified;          /* the file's time, or 0 */
    bool swapped;              /* features are in the other byte order */
    bool is_pipe;
    bool is_streamed; /* it is read only once, so its extension records come in their turn */
    bool is_own;      /* made by uncork, so truncated stacks are marked */
    bool finished;    /* uncork's last run wrote its closing record */

    struct tep_handle *tracepoints; /* parsed on first use */
    struct tep_plugin_list *tracepoint_plugins;
    struct arena arena;
};

/* A NULL name is derived from the attr. */
struct recorded_event *metadata_add_event(struct metadata *metadata,
                                          const struct perf_event_attr *attr, const char *name);
void metadata_add_id(struct metadata *metadata, struct recorded_event *event, uint64_t id);
void metadata_add_binary(struct metadata *metadata, struct recorded_binary binary);
/* The first that is listed for a path, or an empty one. */
struct build_id metadata_build_id(const struct metadata *metadata, const char *path);
void metadata_name_event(struct metadata *metadata, struct recorded_event *event, const char *name);
/* Fills a zeroed one with the events and features, in this machine's byte order. */
void metadata_copy(struct metadata *to, const struct metadata *from);
void metadata_free(struct metadata *metadata);

static inline struct recorded_event *metadata_event_by_id(const struct metadata *metadata,
                                                          uint64_t id)
{
    return map_get(&metadata->events_by_id, id).pointer;
}

/* The event whose attr gives the layout of a kernel record, or NULL if its id is unknown. */
struct recorded_event *metadata_event_of(const struct metadata *metadata,
                                         const struct perf_event_header *header);

/* A dummy event only carries the records about tasks and maps. */
static inline bool event_is_dummy(const struct recorded_event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}
