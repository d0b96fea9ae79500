/* Reads procfs, sysfs and tracefs. Paths are the usual absolute ones, given as printf formats;
 * `root` goes before each, so that tests can stand in a machine of their own making. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct host {
    const char *root; /* NULL for this machine */
};

/* On failure these leave the cause in errno. */
int host_open(const struct host *host, int flags, const char *path, ...) PRINTF_LIKE(3);
bool host_exists(const struct host *host, const char *path, ...) PRINTF_LIKE(2);
/* Returns the whole file, which the caller frees, or NULL. */
char *host_read(const struct host *host, const char *path, ...) PRINTF_LIKE(2);
/* The same for a file of one line, without the white space at its end. */
char *host_read_line(const struct host *host, const char *path, ...) PRINTF_LIKE(2);
/* Returns the number that the file starts with, or `fallback`. */
int64_t host_read_number(const struct host *host, int64_t fallback, const char *path, ...)
    PRINTF_LIKE(3);

struct listing {
    text_vec names; /* sorted, with numbers in numeric order; none starts with a dot */
    struct arena arena;
};

bool host_list(const struct host *host, struct listing *listing, const char *path, ...)
    PRINTF_LIKE(3);
void listing_free(struct listing *listing);
