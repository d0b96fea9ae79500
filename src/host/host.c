#include "host/host.h"

#include "base/io.h"
#include "base/shortage.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define USUAL_LINE_LIMIT 256

static __attribute__((format(printf, 3, 0))) int open_formatted(const struct host *host, int flags,
                                                                const char *path, va_list arguments)
{
    char full[PATH_MAX];
    size_t length = (size_t)snprintf(full, sizeof full, "%s", host->root ? host->root : "");
    if (length < sizeof full)
        length += (size_t)vsnprintf(full + length, sizeof full - length, path, arguments);
    if (length >= sizeof full) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return shortage_watch(open(full, flags | O_CLOEXEC));
}

#define OPEN_VARIADIC(fd, host, flags, path)                 \
    do {                                                     \
        va_list arguments;                                   \
        va_start(arguments, path);                           \
        (fd) = open_formatted(host, flags, path, arguments); \
        va_end(arguments);                                   \
    } while (0)

static char *read_and_close(int fd)
{
    byte_vec text = {0};
    if (fd >= 0 && !read_to_end(fd, &text))
        vec_free(&text);
    close_fd(&fd);
    return (char *)text.items;
}

int host_open(const struct host *host, int flags, const char *path, ...)
{
    int fd;
    OPEN_VARIADIC(fd, host, flags, path);
    return fd;
}

bool host_exists(const struct host *host, const char *path, ...)
{
    int fd;
    OPEN_VARIADIC(fd, host, O_PATH, path);
    bool exists = fd >= 0;
    close_fd(&fd);
    return exists;
}

char *host_read(const struct host *host, const char *path, ...)
{
    int fd;
    OPEN_VARIADIC(fd, host, O_RDONLY, path);
    return read_and_close(fd);
}

/* Stops at the end of the line, which saves the read that would find the end of the file. */
static char *read_line_and_close(int fd)
{
    byte_vec line = {0};
    ssize_t got = fd < 0 ? -1 : 1;
    while (got > 0 && !(line.count && vec_last(&line) == '\n')) {
        vec_reserve(&line, USUAL_LINE_LIMIT);
        got = read_some(fd, line.items + line.count, line.capacity - line.count - 1);
        shortage_watch((int)got);
        line.count += (size_t)MAX(got, 0);
    }
    while (line.count && isspace(vec_last(&line)))
        line.count--;
    if (got < 0)
        vec_free(&line);
    else
        vec_push(&line, 0);
    close_fd(&fd);
    return (char *)line.items;
}

char *host_read_line(const struct host *host, const char *path, ...)
{
    int fd;
    OPEN_VARIADIC(fd, host, O_RDONLY, path);
    return read_line_and_close(fd);
}

int64_t host_read_number(const struct host *host, int64_t fallback, const char *path, ...)
{
    int fd;
    OPEN_VARIADIC(fd, host, O_RDONLY, path);
    char *text = read_line_and_close(fd);
    if (!text)
        return fallback;
    char *end;
    int64_t number = strtoll(text, &end, 10);
    bool found = end != text;
    free(text);
    return found ? number : fallback;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

bool host_list(const struct host *host, struct listing *listing, const char *path, ...)
{
    *listing = (struct listing){0};
    int fd;
    OPEN_VARIADIC(fd, host, O_RDONLY | O_DIRECTORY, path);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        close_fd(&fd);
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            vec_push(&listing->names, arena_strdup(&listing->arena, entry->d_name));
    closedir(folder);
    vec_sort(&listing->names, compare_names);
    return true;
}

void listing_free(struct listing *listing)
{
    vec_free(&listing->names);
    arena_free(&listing->arena);
}
