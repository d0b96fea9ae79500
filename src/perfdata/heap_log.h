/* How a recording holds a heap. Each sampled allocation is a sample of the heap event, and
 * EXTENSION_HEAP messages tell how long it was held. docs/format.md describes both. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "perfdata/metadata.h"

#define HEAP_EVENT_NAME "heap"
/* Of the memfd that the shim is mapped from. */
#define HEAP_SHIM_NAME "uncork-heap"
/* In a sample's misc: it was allocated before its file begins, and was still held then. */
#define HEAP_MISC_CARRIED_OVER BIT(13)

/* Its samples have the block's id as their address, the allocation's size as their weight, and the
 * bytes that they stand for as their period. An empty allocation has the period of one byte. */
static inline bool event_is_heap(const struct recorded_event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
           text_equal(event->name, HEAP_EVENT_NAME);
}

bool metadata_has_heap(const struct metadata *metadata);

enum heap_step_kind {
    HEAP_ALLOCATED, /* a block of that size, which stands for so many bytes */
    HEAP_RELEASED,  /* so many of those */
    HEAP_ABANDONED, /* its process has ended without freeing it */
    HEAP_RESIDENT,  /* so many bytes of all processes are in memory */
    /* The file is a part of a longer recording. */
    HEAP_FILE_BEGINS,
    HEAP_FILE_ENDS,
    HEAP_STEP_KINDS
};

struct heap_step {
    enum heap_step_kind kind;
    uint64_t time, id, bytes, size; /* 0 where the kind has no use for them */
};

/* A zeroed one is ready. */
struct heap_log_writer {
    byte_vec message;
    struct heap_step last;
};

/* Appends a record to `out` whenever a message is full. */
void heap_log_add(struct heap_log_writer *log, struct heap_step step, byte_vec *out);
/* Also frees its memory. */
void heap_log_flush(struct heap_log_writer *log, byte_vec *out);
/* Appends a message of one step. */
void heap_log_pack(struct heap_step step, byte_vec *out);

struct heap_log_reader {
    struct cursor cursor; /* has failed if the message is damaged */
    struct heap_step step;
};

static inline struct heap_log_reader heap_log_over(struct bytes message)
{
    return (struct heap_log_reader){.cursor = cursor_over(message.data, message.size)};
}

/* Returns NULL at the end. */
const struct heap_step *heap_log_next(struct heap_log_reader *log);
