/* What `trace -e` takes: system calls and tracepoints, mixed in one list. */
#pragma once

#include "cli/measure_options.h"
#include "report/trace/trace.h"

struct trace_events {
    struct trace_choice choice;
    struct event_options tracepoints; /* to open for a live trace */
    struct arena arena;
};

option_parser parse_trace_events;
option_parser parse_trace_filter;

/* Adds the tracepoints that show the chosen system calls, filtered by the kernel. */
bool trace_events_add_calls(struct trace_events *events, struct error *error);
void trace_events_free(struct trace_events *events);
