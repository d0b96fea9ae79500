#include "perfdata/input.h"

#include "base/cursor.h"
#include "base/io.h"
#include "base/progress.h"
#include "base/text.h"
#include "perfdata/format.h"
#include "perfdata/unwrap.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define TEXT_LIMIT (1024 * MIB)
/* A pipe does not tell its size, so its limit shows only once that much is held. */
#define PIPED_TEXT_LIMIT (256 * MIB)

const char *input_display_name(const char *path)
{
    return text_equal(path, "-") ? "standard input" : path;
}

static void unmap(struct input *input)
{
    if (input->mapped.size)
        munmap((void *)input->mapped.data, input->mapped.size);
    input->mapped = (struct bytes){0};
}

/* Maps `input->fd` in place of any earlier mapping, and closes it. */
static bool map_whole(struct input *input, const char *name, struct error *error)
{
    unmap(input);
    off_t size = lseek(input->fd, 0, SEEK_END);
    void *data = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, input->fd, 0) : NULL;
    close_fd(&input->fd);
    if (size < 0 || data == MAP_FAILED)
        return fail_errno(error, "cannot read %s", name);
    input->mapped = (struct bytes){data, (size_t)size};
    return true;
}

static bool is_pipe_header(const byte_vec *start)
{
    struct cursor cursor = cursor_over(start->items, start->count);
    cursor_u64(&cursor);
    uint64_t size = cursor_u64(&cursor);
    return size == PIPE_HEADER_SIZE || bswap_64(size) == PIPE_HEADER_SIZE;
}

static bool could_be_recording(const byte_vec *start)
{
    const char *text = (const char *)start->items;
    return start->count == PIPE_HEADER_SIZE &&
           (!memcmp(text, "PERF", 4) || !memcmp(text + 4, "FREP", 4) ||
            is_wrapped((struct bytes){start->items, start->count}));
}

/* The file format keeps its features at its end, so it cannot be read as it arrives. */
static bool spool(struct input *input, const char *name, struct error *error)
{
    int copy = open_temporary_file();
    byte_vec *buffer = &input->start;
    ssize_t size = (ssize_t)buffer->count;
    vec_reserve(buffer, MIB);
    for (uint64_t done = 0;
         copy >= 0 && size > 0 && write_all(copy, buffer->items, (size_t)size);) {
        progress_reading(name, done += (size_t)size, 0);
        size = read_some(input->fd, buffer->items, MIB);
    }
    close_fd(&input->fd);
    input->fd = copy;
    buffer->count = 0;
    if (size != 0)
        return fail_errno(error, "cannot copy %s to a temporary file (TMPDIR says where)", name);
    return map_whole(input, name, error);
}

static bool open_stream(struct input *input, const char *name, struct error *error)
{
    byte_vec *start = &input->start;
    progress_waiting();
    vec_reserve(start, PIPE_HEADER_SIZE);
    for (ssize_t got = 1; got && start->count < PIPE_HEADER_SIZE; start->count += (size_t)got) {
        got = read_some(input->fd, start->items + start->count, PIPE_HEADER_SIZE - start->count);
        if (got < 0)
            return fail_errno(error, "cannot read %s", name);
    }
    return is_pipe_header(start) || !could_be_recording(start) || spool(input, name, error);
}

static bool take_off_wrapping(struct input *input, const char *name, struct error *error)
{
    if (!is_wrapped(input->mapped))
        return true;
    progress_working("unpacking");
    input->fd = open_temporary_file();
    enum unwrapping outcome = input->fd < 0 ? UNWRAP_FAILED : unwrap(input->mapped, input->fd);
    if (outcome == UNWRAP_FAILED)
        return fail_errno(error, "cannot unpack %s into a temporary file (TMPDIR says where)",
                          name);
    if (outcome == UNWRAP_TOO_LARGE)
        return fail(error,
                    "%s is past a limit: it unpacks to over 1,000 times its size. "
                    "If you trust it, unpack it first.",
                    name);
    input->has_cut_wrapping = outcome == UNWRAP_CUT;
    return map_whole(input, name, error);
}

static bool explain_failed_open(const char *path, struct error *error)
{
    int cause = errno;
    error_set_errno(error, "cannot open %s", path);
    if (cause == ENOENT)
        error_append(error, "\nMake a recording with 'uncork record -- COMMAND', or name another "
                            "with -i.");
    else if (cause == EACCES)
        error_append(error, "\nRecordings are private to who made them: ask for a copy.");
    return false;
}

bool input_open(struct input *input, const char *path, bool trust_owner, struct error *error)
{
    const char *name = input_display_name(path);
    bool is_stdin = text_equal(path, "-");
    struct stat status;
    *input = (struct input){.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)};
    if (input->fd < 0 || fstat(input->fd, &status) < 0)
        return explain_failed_open(name, error);
    if (isatty(input->fd))
        return fail(error, "%s is a terminal: pipe a recording in, or name a file with -i", name);
    if (!is_stdin && !trust_owner && status.st_uid != 0 && status.st_uid != geteuid())
        return fail(error, "%s belongs to neither you nor root. If you trust it, add -f.", name);

    bool regular = S_ISREG(status.st_mode);
    input->modified = regular ? status.st_mtime : 0;
    input->path = regular ? path : NULL;
    input->opened = status;
    return (regular ? map_whole : open_stream)(input, name, error) &&
           take_off_wrapping(input, name, error);
}

bool input_open_bare(struct input *input, const char *path, struct error *error)
{
    *input = (struct input){.fd = open_regular_file(path), .path = path};
    return input->fd < 0 || fstat(input->fd, &input->opened) < 0
               ? fail_errno(error, "cannot open %s", path)
               : map_whole(input, path, error);
}

bool input_check(const struct input *input, struct error *error)
{
    const char *path = input->path;
    struct stat now;
    if (!path || (text_equal(path, "-") ? fstat(STDIN_FILENO, &now) : stat(path, &now)) < 0 ||
        now.st_dev != input->opened.st_dev || now.st_ino != input->opened.st_ino ||
        now.st_size >= input->opened.st_size)
        return true;
    return fail(error, "%s shrank while it was read, so the results are incomplete",
                input_display_name(path));
}

void input_read_text(struct input *input, const char *name, byte_vec *text, struct error *error)
{
    struct bytes start =
        input->fd < 0 ? input->mapped : (struct bytes){input->start.items, input->start.count};
    if (start.size < 2)
        return;
    bool is_utf16 = !memcmp(start.data, "\xff\xfe", 2) || !memcmp(start.data, "\xfe\xff", 2);
    if (!is_utf16 && memchr(start.data, 0, MIN(start.size, KIB)))
        return;
    if (input->has_cut_wrapping) {
        error_set(error, 0, "%s is cut short or damaged: copy it again", name);
        return;
    }
    ssize_t got = start.size > TEXT_LIMIT || input->fd >= 0;
    for (size_t at = 0; start.size <= TEXT_LIMIT && at < start.size; at += TRIM_INTERVAL) {
        vec_reserve(text, start.size - at);
        vec_append(text, start.data + at, MIN(start.size - at, TRIM_INTERVAL));
        if (start.size > TRIM_INTERVAL)
            input_trim(input->mapped);
    }
    while (got > 0 && input->fd >= 0 && text->count <= PIPED_TEXT_LIMIT) {
        vec_reserve(text, MIB);
        got = read_some(input->fd, text->items + text->count, MIB);
        text->count += (size_t)MAX(got, 0);
    }
    if (got < 0)
        error_set_errno(error, "cannot read %s", name);
    else if (got && input->fd >= 0)
        error_set(error, 0,
                  "%s is not a recording, and is past the 256 MB that text may have in a "
                  "pipe. Save it to a file, and give that with -i.",
                  name);
    else if (got)
        error_set(error, 0,
                  "%s is not a recording, and is past the 1 GB that text may have. "
                  "Split it, and give each part with -i.",
                  name);
    if (got || !input_check(input, error))
        vec_free(text);
}

void input_trim(struct bytes mapped)
{
    if (mapped.size)
        madvise((void *)mapped.data, mapped.size, MADV_DONTNEED);
}

void input_close(struct input *input)
{
    unmap(input);
    close_fd(&input->fd);
    vec_free(&input->start);
}
