/* uncork's own messages. They travel among the records, so that a recording that was never
 * finished still has them, in a record type that other readers skip. */
#pragma once

#include "perfdata/metadata.h"

enum extension_kind {
    EXTENSION_RUN_START = 1, /* no content; its version also covers how stacks are marked */
    EXTENSION_FEATURE = 2,   /* a u64 id, and that feature */
    EXTENSION_NAMES = 3,     /* see symbols/embedded.h */
    EXTENSION_RUN_END = 4,   /* no content */
    EXTENSION_REGIONS = 8,   /* see perfdata/region_log.h */
    EXTENSION_UNSAMPLED = 9, /* see perfdata/unsampled_log.h */
    EXTENSION_WARNING = 10,  /* the text of one that the recorder gave */
    EXTENSION_NOTICE = 11,   /* likewise */
    EXTENSION_DURATION = 12, /* a u64: for how many nanoseconds all CPU time was accounted for */
    EXTENSION_HEAP = 13,     /* see perfdata/heap_log.h */
    EXTENSION_BLAME = 20,    /* see perfdata/blame_log.h */
    EXTENSION_COMMANDS = 30, /* see perfdata/command_log.h */
};

/* A recording keeps this many different warnings, and as many notices. */
#define WARNING_LIMIT 32

/* Appends a message, as several records if it is long. */
void extension_pack(byte_vec *out, enum extension_kind kind, struct bytes content);

/* Puts messages together again. A zeroed one is ready. */
struct extension_reader {
    byte_vec message;
    bool met_newer_version;
};

bool is_extension_record(const struct perf_event_header *header);
bool is_run_start(const struct perf_event_header *header);
/* The message of that kind, if this machine wrote it and the record holds all of it; else nothing.
 */
struct bytes extension_content(const struct perf_event_header *header, enum extension_kind kind);
/* Takes a record for which is_extension_record() holds, and adds each whole message to `metadata`.
 */
void extension_load(struct extension_reader *reader, struct metadata *metadata,
                    const struct perf_event_header *header);
