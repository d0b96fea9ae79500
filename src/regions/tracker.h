/* Pairs each thread's marks into calls of nested regions, and counts the marks that do not fit. The
 * caller sets the outputs that it wants, `counters` and `starts_paused`. */
#pragma once

#include "base/error.h"
#include "perfdata/region_log.h"
#include "regions/table.h"

#define REGION_LIMIT 4096

struct region_call {
    const struct region *region;
    int32_t pid, tid;
    uint64_t begin, end;
};

enum region_problem {
    REGION_UNMATCHED,
    REGION_UNENDED,
    REGION_OPEN_AT_EXIT,
    REGION_LONG_NAME,
    REGION_TOO_DEEP,
    REGION_TOO_MANY,
    REGION_PROBLEM_COUNT
};

struct region_tracker {
    /* Where the calls go; each is optional. */
    struct region_table *table;
    byte_vec *records;
    void (*on_call)(void *context, const struct region_call *call);
    void *context;

    const struct mark_counters *counters;
    bool starts_paused;
    VEC(struct region_switch { uint64_t time; }) switches;

    struct regions own_regions; /* without a table */
    struct map threads;
    struct region_log_writer log;
    struct {
        uint64_t count;
        char first[MARK_NAME_LIMIT + 1];
    } problems[REGION_PROBLEM_COUNT];
    bool missed_counts;
};

void region_tracker_add(struct region_tracker *tracker, const struct mark *given);
/* Calls that lie wholly within a pause are not counted. */
void region_tracker_switch(struct region_tracker *tracker, bool on, uint64_t time);
/* Appends to `records` all that has been added. */
void region_tracker_flush(struct region_tracker *tracker);
void region_tracker_note_problems(const struct region_tracker *tracker, const struct notes *notes);
void region_tracker_free(struct region_tracker *tracker);
