/* The tracing data feature: tracefs's description of each recorded tracepoint. */
#pragma once

#include "base/guarded_call.h"
#include "perfdata/metadata.h"

#include <event-parse.h>

/* Begins a call in which libtraceevent parses a format or prints by one. */
void tracing_begin_guarded_call(void);

/* The format of a tracepoint event, or NULL. It lasts as long as the metadata. */
struct tep_event *tracing_format(struct metadata *metadata, const struct recorded_event *event);
/* Names the tracepoints that the recording names nowhere else. */
void tracing_name_events(struct metadata *metadata);

struct tracing_format {
    const char *system;
    const char *text;
};

/* The contents of tracefs's files. */
struct tracing_files {
    const char *header_page, *header_event, *printk_formats;
    const struct tracing_format *formats;
    size_t format_count;
};

void tracing_store(struct metadata *metadata, const struct tracing_files *files);
