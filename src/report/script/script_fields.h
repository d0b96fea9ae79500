/* Which fields `script` prints for which event: perf's defaults, changed by -F. */
#pragma once

#include "base/error.h"
#include "perfdata/metadata.h"

enum script_field {
    FIELD_COMM,
    FIELD_PID,
    FIELD_TID,
    FIELD_CPU,
    FIELD_MISC,
    FIELD_TIME_OF_DAY,
    FIELD_TIME,
    FIELD_PERIOD,
    FIELD_EVENT,
    FIELD_TRACE,
    FIELD_ADDRESS,
    FIELD_DATA_SOURCE,
    FIELD_WEIGHT,
    FIELD_INSTRUCTION_LATENCY,
    FIELD_RETIRE_LATENCY,
    FIELD_CGROUP,
    FIELD_IP,
    FIELD_SYMBOL,
    FIELD_SYMBOL_OFFSET,
    FIELD_DSO,
    FIELD_DSO_OFFSET,
    FIELD_SOURCE_LINE,
    FIELD_INTERRUPT_REGISTERS,
    FIELD_USER_REGISTERS,
    FIELD_BRANCHES,
    FIELD_BRANCH_SYMBOLS,
    FIELD_BRANCH_OFFSETS,
    FIELD_PHYSICAL_ADDRESS,
    FIELD_DATA_PAGE_SIZE,
    FIELD_CODE_PAGE_SIZE,
    FIELD_COUNT
};

/* Sets of fields, with a bit for each. */
struct field_change {
    uint64_t added, removed;
    bool replaces; /* starts from nothing, not from the default */
};

/* A zeroed one gives the defaults. The last entry is for all the other types of event. */
struct field_choice {
    struct field_change by_type[PERF_TYPE_MAX + 1];
};

/* Applies one -F: [TYPE:]FIELD,… where a field may have + or - before it. */
bool field_choice_parse(struct field_choice *choice, const char *text, struct error *error);
bool field_choice_adds(const struct field_choice *choice, enum script_field field);
/* Fails for a field that was asked for and that no event has. */
bool field_choice_check(const struct field_choice *choice, const struct metadata *metadata,
                        struct error *error);
uint64_t field_choice_for(const struct field_choice *choice, const struct perf_event_attr *attr,
                          bool with_stacks);
