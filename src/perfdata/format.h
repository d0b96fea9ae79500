/* The fixed parts of a perf.data file. docs/format.md describes the whole. */
#pragma once

#include "base/common.h"

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2", in the writer's byte order */
#define OLDEST_FILE_MAGIC "PERFFILE"
#define PIPE_HEADER_SIZE 16
#define FEATURE_LIMIT 256
/* The longest attr that perf 6.1 accepts in a file. */
#define WRITTEN_ATTR_SIZE 128

struct file_section {
    uint64_t offset, size;
};

struct file_header {
    uint64_t magic, size; /* a pipe's header ends here */
    uint64_t attr_entry_size;
    struct file_section attrs, data, event_types;
    uint64_t features[FEATURE_LIMIT / 64];
};

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_DESCRIPTION = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_TOTAL_MEMORY = 10,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_DESCRIPTION = 12,
    FEATURE_CPU_TOPOLOGY = 13,
    FEATURE_NUMA_TOPOLOGY = 14,
    FEATURE_BRANCH_STACK = 15,
    FEATURE_PMU_MAPPINGS = 16,
    FEATURE_GROUPS = 17,
    FEATURE_AUXTRACE = 18,
    FEATURE_STAT = 19,
    FEATURE_SAMPLE_TIME = 21,
    FEATURE_CLOCK_RESOLUTION = 23,
    FEATURE_FOLDER = 24,
    FEATURE_COMPRESSED = 27,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_END_OF_PIPE = 32,
};
