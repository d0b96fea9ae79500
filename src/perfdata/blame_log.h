/* The content of an EXTENSION_BLAME message: the waiting that threads have caused. Each message
 * stands alone, and docs/format.md describes its bytes. */
#pragma once

#include "perfdata/wait_details.h"

/* What a thread did from `begin` to `end` made others wait. If the two are equal, that is the one
 * sample or wait at this time. */
struct blame_entry {
    struct wait_cause cause; /* what the others waited for */
    int32_t tid;
    bool is_holder_unknown; /* and so the thread is one of those that waited */
    uint64_t begin, end;
    uint64_t waiting; /* nanoseconds, summed over the others */
};

/* A zeroed one is ready. */
struct blame_log_writer {
    byte_vec message;
    byte_vec cause; /* the message's latest, packed */
    uint64_t time;  /* likewise */
};

/* Appends records to `out` whenever a message is full. */
void blame_log_add(struct blame_log_writer *log, const struct blame_entry *entry, byte_vec *out);
void blame_log_flush(struct blame_log_writer *log, byte_vec *out);
void blame_log_writer_free(struct blame_log_writer *log);

struct blame_log_reader {
    struct cursor cursor; /* has failed if the message is damaged */
    struct blame_entry entry;
};

struct blame_log_reader blame_log_open(struct bytes message);
/* Returns NULL at the end. The object points into the message. */
const struct blame_entry *blame_log_next(struct blame_log_reader *log);
