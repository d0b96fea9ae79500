#include "base/output.h"

#include "base/guarded_path.h"
#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FD_BUFFER_SIZE (64 * KIB)
#define NUMBER_SIZE 24

static output_writer *_Atomic writer = write_all;

void output_set_writer(output_writer *replacement)
{
    writer = replacement;
}

struct output output_to_fd(int fd, const char *name)
{
    return (struct output){.fd = fd, .name = name};
}

struct output output_to_memory(void)
{
    return output_to_fd(-1, "memory");
}

/* A file that is reached through /dev/stdout or its like was made by the shell, and keeps its mode.
 */
static int open_file(const char *path, bool append, struct error *error)
{
    struct guarded_path place;
    if (!guarded_path_find(&place, path, error))
        return -1;
    int fd = guarded_path_open(&place, O_WRONLY | O_CREAT | (append ? O_APPEND : O_TRUNC));
    struct stat status;
    if (fd < 0)
        error_set(error, errno, "%s", strerror(errno));
    else if (!append && !place.is_kernel_link && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        fchmod(fd, 0600);
    close_fd(&place.folder);
    return fd;
}

bool output_open(struct output *out, const char *path, bool append, struct error *error)
{
    if (!path || strcmp(path, "-") == 0) {
        *out = output_to_fd(STDOUT_FILENO, "standard output");
        return true;
    }
    int fd = open_file(path, append, error);
    if (fd < 0) {
        error_prepend(error, "cannot write %s: ", path);
        return false;
    }
    *out = output_to_fd(fd, path);
    out->owns_fd = true;
    return true;
}

void output_flush(struct output *out)
{
    if (out->fd < 0 || !out->buffer.count)
        return;
    if (out->divert)
        out->fd = out->divert();
    out->divert = NULL;
    /* gcc calls through an atomic pointer without an atomic load. */
    output_writer *current = writer;
    if (!out->failure && !current(out->fd, out->buffer.items, out->buffer.count))
        out->failure = errno;
    out->buffer.count = 0;
}

bool output_close(struct output *out, struct error *error)
{
    output_flush(out);
    vec_free(&out->buffer);
    if (out->owns_fd && close(out->fd) < 0 && !out->failure)
        out->failure = errno;
    out->owns_fd = false;
    errno = out->failure;
    return !out->failure || fail_errno(error, "cannot write %s", out->name);
}

void output_make_room(struct output *out, size_t size)
{
    output_flush(out);
    vec_reserve(&out->buffer, MAX(size + 1, out->fd < 0 ? 0 : FD_BUFFER_SIZE));
}

const char *output_text(struct output *out)
{
    vec_reserve(&out->buffer, 1);
    out->buffer.items[out->buffer.count] = 0;
    return (const char *)out->buffer.items;
}

void put_format(struct output *out, const char *format, ...)
{
    for (size_t needed = 128;;) {
        if (needed >= out->buffer.capacity - out->buffer.count)
            output_make_room(out, needed);
        size_t room = out->buffer.capacity - out->buffer.count;
        va_list arguments;
        va_start(arguments, format);
        int length =
            vsnprintf((char *)out->buffer.items + out->buffer.count, room, format, arguments);
        va_end(arguments);
        needed = (size_t)MAX(length, 0);
        if (needed < room) {
            out->buffer.count += needed;
            return;
        }
    }
}

void put_repeated(struct output *out, char character, int count)
{
    if (count <= 0)
        return;
    if ((size_t)count >= out->buffer.capacity - out->buffer.count)
        output_make_room(out, (size_t)count);
    memset(out->buffer.items + out->buffer.count, character, (size_t)count);
    out->buffer.count += (size_t)count;
}

void put_padded(struct output *out, const char *text, int width)
{
    put_aligned(out, (struct bytes){(const uint8_t *)text, strlen(text)}, width);
}

struct number {
    uint64_t magnitude;
    unsigned base;
    bool is_negative;
    char pad;
};

/* A copy of fixed size needs no call and no branch, so this copies more bytes than it keeps. */
static inline __attribute__((always_inline)) void put_number(struct output *out,
                                                             struct number number, int width)
{
    char field[2 * NUMBER_SIZE] = {0};
    char *end = (char *)memset(field, number.pad, NUMBER_SIZE) + NUMBER_SIZE;
    char *start = end;
    do
        *--start = "0123456789abcdef"[number.magnitude % number.base];
    while (number.magnitude /= number.base);
    if (number.is_negative)
        *--start = '-';
    int length = (int)MAX(end - start, MIN(width, NUMBER_SIZE));

    put_repeated(out, number.pad, width - length);
    if (NUMBER_SIZE >= out->buffer.capacity - out->buffer.count)
        output_make_room(out, NUMBER_SIZE);
    memcpy(out->buffer.items + out->buffer.count, end - length, NUMBER_SIZE);
    out->buffer.count += (size_t)length;
    put_repeated(out, ' ', -width - length);
}

void put_unsigned(struct output *out, uint64_t value, int width)
{
    put_number(out, (struct number){.magnitude = value, .base = 10, .pad = ' '}, width);
}

void put_signed(struct output *out, int64_t value, int width)
{
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    put_number(
        out,
        (struct number){.magnitude = magnitude, .base = 10, .is_negative = value < 0, .pad = ' '},
        width);
}

void put_hex(struct output *out, uint64_t value, int width)
{
    put_number(out, (struct number){.magnitude = value, .base = 16, .pad = ' '}, width);
}

void put_zero_padded(struct output *out, uint64_t value, int width)
{
    put_number(out, (struct number){.magnitude = value, .base = 10, .pad = '0'}, width);
}
