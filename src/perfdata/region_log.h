/* The content of an EXTENSION_REGIONS message: when threads entered and left regions. Each message
 * stands alone, and docs/format.md describes its bytes. */
#pragma once

#include "base/cursor.h"
#include "base/intern.h"

struct region_step {
    int32_t pid, tid;
    uint64_t time;
    const char *name; /* of the region that begins; NULL ends the thread's innermost */
};

/* A zeroed one is ready. */
struct region_log_writer {
    byte_vec message;
    struct region_step last;
    struct map numbers; /* by the address of a name */
};

/* Equal names must have one address. Appends records to `out` whenever a message is full. */
void region_log_add(struct region_log_writer *log, const struct region_step *step, byte_vec *out);
void region_log_flush(struct region_log_writer *log, byte_vec *out);
void region_log_writer_free(struct region_log_writer *log);

/* Free `names` afterwards. */
struct region_log_reader {
    struct cursor cursor; /* has failed if the message is damaged */
    text_vec names;
    struct region_step step;
};

static inline struct region_log_reader region_log_over(struct bytes message)
{
    return (struct region_log_reader){.cursor = cursor_over(message.data, message.size)};
}

/* Returns NULL at the end. A name points into the message. */
const struct region_step *region_log_next(struct region_log_reader *log);
