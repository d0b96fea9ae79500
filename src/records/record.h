/* The frame that all records share, and the types that linux/perf_event.h may not have. */
#pragma once

#include "base/cursor.h"
#include "base/pack.h"

#include <linux/perf_event.h>

enum {
    RECORD_CALLCHAIN_DEFERRED = 22,

    /* Tools write the rest, and they have no sample id at their end. */
    RECORD_FIRST_OF_TOOLS = 64,
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE = 65, /* retired; also carries uncork's own data */
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_THREAD_MAP = 73,
    RECORD_CPU_MAP = 74,
    RECORD_STAT_CONFIG = 75,
    RECORD_STAT = 76,
    RECORD_STAT_ROUND = 77,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_FINISHED_INIT = 82,
    RECORD_COMPRESSED2 = 83,
    RECORD_LAST_OF_TOOLS = 86,
};

#define RECORD_SIZE_LIMIT 65528

/* As perf spells it after "PERF_RECORD_"; NULL for an unknown type. */
const char *record_type_name(uint32_t type);

static inline struct cursor record_body(const struct perf_event_header *header)
{
    return cursor_over(header + 1, header->size - sizeof *header);
}

static inline unsigned record_cpu_mode(uint16_t misc)
{
    return misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Starts a record at the end of `out`. Pack its body, and pass the result to record_end(). */
size_t record_begin(byte_vec *out, uint32_t type, uint16_t misc);
/* Pads the record and stores its size. One that is too large is taken back, and false returned. */
bool record_end(byte_vec *out, size_t start);
