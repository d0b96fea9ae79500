/* How often each system call was made, and how long it took. A zeroed summary is empty. */
#pragma once

#include "base/intern.h"
#include "base/output.h"

struct call_totals {
    const char *name;
    uint64_t calls, errors;
    uint64_t timed_calls, total_ns, least_ns, most_ns;
};

struct trace_summary {
    struct interner names;
    VEC(struct call_totals) calls;
};

/* The result is valid until the next call. */
struct call_totals *trace_summary_of(struct trace_summary *summary, const char *name);
void call_totals_add_duration(struct call_totals *totals, uint64_t duration_ns);
/* Longest first. Nothing can be added afterwards. */
void print_trace_summary(struct output *out, struct trace_summary *summary);
void trace_summary_free(struct trace_summary *summary);
