/* Buffered text output, to a descriptor or to memory. The first failed write is remembered, so
 * printing code checks nothing and its caller checks once, when it closes the output. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct output {
    int fd; /* -1 collects everything in `buffer` */
    bool owns_fd;
    int failure;      /* the errno of the first failed write */
    const char *name; /* for messages */
    byte_vec buffer;
    /* Optional. Called before the first write, and returns the descriptor to use instead. */
    int (*divert)(void);
};

struct output output_to_fd(int fd, const char *name);
struct output output_to_memory(void);

/* Opens `path`. Unless it is appended to, it is emptied and gets mode 0600. NULL and "-" mean
 * stdout. */
bool output_open(struct output *out, const char *path, bool append, struct error *error);
void output_flush(struct output *out);
/* Flushes and frees. Fails if any write did. */
bool output_close(struct output *out, struct error *error);

/* Replaces write_all() for every output, as when a progress line must get out of the way. */
typedef bool output_writer(int fd, const void *data, size_t size);
void output_set_writer(output_writer *replacement);

/* What a memory output holds, as a string that lasts until the next write. */
const char *output_text(struct output *out);

void output_make_room(struct output *out, size_t size);

static inline void put_bytes(struct output *out, const void *data, size_t size)
{
    if (size >= out->buffer.capacity - out->buffer.count)
        output_make_room(out, size);
    memcpy(out->buffer.items + out->buffer.count, data, size);
    out->buffer.count += size;
}

static inline void put_char(struct output *out, char character)
{
    put_bytes(out, &character, 1);
}

static inline void put_text(struct output *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

void put_format(struct output *out, const char *format, ...) PRINTF_LIKE(2);
/* Does nothing for a count below one, so that padding needs no check. */
void put_repeated(struct output *out, char character, int count);

static inline void put_aligned(struct output *out, struct bytes text, int width)
{
    if (width > (int)text.size)
        put_repeated(out, ' ', width - (int)text.size);
    put_bytes(out, text.data, text.size);
    if (-width > (int)text.size)
        put_repeated(out, ' ', -width - (int)text.size);
}

/* As printf's %*s, %*u, %*d and %*x, several times faster. A negative width pads on the right. */
void put_padded(struct output *out, const char *text, int width);
void put_unsigned(struct output *out, uint64_t value, int width);
void put_signed(struct output *out, int64_t value, int width);
void put_hex(struct output *out, uint64_t value, int width);
/* As %0*u. */
void put_zero_padded(struct output *out, uint64_t value, int width);
