#include "records/record.h"

const char *record_type_name(uint32_t type)
{
    static const char *const of_kernel[] = {NULL,
                                            "MMAP",
                                            "LOST",
                                            "COMM",
                                            "EXIT",
                                            "THROTTLE",
                                            "UNTHROTTLE",
                                            "FORK",
                                            "READ",
                                            "SAMPLE",
                                            "MMAP2",
                                            "AUX",
                                            "ITRACE_START",
                                            "LOST_SAMPLES",
                                            "SWITCH",
                                            "SWITCH_CPU_WIDE",
                                            "NAMESPACES",
                                            "KSYMBOL",
                                            "BPF_EVENT",
                                            "CGROUP",
                                            "TEXT_POKE",
                                            "AUX_OUTPUT_HW_ID",
                                            "CALLCHAIN_DEFERRED"};
    static const char *const of_tools[] = {
        "ATTR",           "EVENT_TYPE",    "TRACING_DATA",    "BUILD_ID",
        "FINISHED_ROUND", "ID_INDEX",      "AUXTRACE_INFO",   "AUXTRACE",
        "AUXTRACE_ERROR", "THREAD_MAP",    "CPU_MAP",         "STAT_CONFIG",
        "STAT",           "STAT_ROUND",    "EVENT_UPDATE",    "TIME_CONV",
        "FEATURE",        "COMPRESSED",    "FINISHED_INIT",   "COMPRESSED2",
        "BPF_METADATA",   "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN"};
    if (type < COUNT_OF(of_kernel))
        return of_kernel[type];
    if (type >= RECORD_FIRST_OF_TOOLS && type <= RECORD_LAST_OF_TOOLS)
        return of_tools[type - RECORD_FIRST_OF_TOOLS];
    return NULL;
}

size_t record_begin(byte_vec *out, uint32_t type, uint16_t misc)
{
    size_t start = out->count;
    struct perf_event_header header = {.type = type, .misc = misc};
    pack_bytes(out, &header, sizeof header);
    return start;
}

bool record_end(byte_vec *out, size_t start)
{
    pack_padding(out, start, 8);
    if (out->count - start > RECORD_SIZE_LIMIT) {
        out->count = start;
        return false;
    }
    uint16_t size = (uint16_t)(out->count - start);
    memcpy(out->items + start + offsetof(struct perf_event_header, size), &size, sizeof size);
    return true;
}
