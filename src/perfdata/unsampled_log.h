/* The content of an EXTENSION_UNSAMPLED message: CPU time that the kernel counted, and that no
 * sample stands for. Each message stands alone, and docs/format.md describes its bytes. */
#pragma once

#include "records/record.h"

/* In place of a thread, for what several that have ended add up to. */
#define UNSAMPLED_MANY_THREADS (-1)

enum unsampled_cause {
    UNSAMPLED_KERNEL, /* time in the kernel, which the user may not sample */
    UNSAMPLED_OTHER,
    UNSAMPLED_CAUSES
};

/* The samples that a thread lacks, spread evenly from `start` to `end`. */
struct unsampled_span {
    int32_t pid, tid;
    const char *name;
    enum unsampled_cause cause;
    uint64_t start, end; /* on the samples' clock */
    uint64_t count;
};

struct unsampled_log_writer {
    uint32_t event;  /* the index of the one whose samples are lacking */
    uint64_t period; /* the nanoseconds that each stands for */
    byte_vec message;
    bool has_thread; /* the message has named this one last */
    int32_t pid, tid;
    char name[16];
};

/* Makes sure that there is a message. Even one without spans says that the time is accounted for.
 */
void unsampled_log_begin(struct unsampled_log_writer *log);
/* Appends records to `out` whenever a message is full. */
void unsampled_log_add(struct unsampled_log_writer *log, const struct unsampled_span *span,
                       byte_vec *out);
void unsampled_log_flush(struct unsampled_log_writer *log, byte_vec *out);
void unsampled_log_writer_free(struct unsampled_log_writer *log);

struct unsampled_log_reader {
    struct cursor cursor; /* has failed if the message is damaged */
    uint64_t event, period;
    struct unsampled_span span;
};

struct unsampled_log_reader unsampled_log_open(struct bytes message);
/* Returns NULL at the end. The name points into the message. */
const struct unsampled_span *unsampled_log_next(struct unsampled_log_reader *log);

/* These take any extension record of this machine's, and ignore those of other kinds. */

/* Widens a range of times, which is empty while both are 0, to hold the record's spans. */
void unsampled_log_widen(const struct perf_event_header *header, uint64_t *first, uint64_t *last);
/* Appends a record with what lies between those times. Returns whether it was of this kind. */
bool unsampled_log_clip(const struct perf_event_header *header, uint64_t first, uint64_t last,
                        byte_vec *out);
