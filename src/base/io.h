/* Whole reads and writes on descriptors. On failure these leave the cause in errno. */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

/* Both carry on after short and interrupted writes, and wait on a descriptor that would block. */
bool write_all(int fd, const void *data, size_t size);
bool pwrite_all(int fd, const void *data, size_t size, uint64_t offset);

/* One read, retried when interrupted. */
ssize_t read_some(int fd, void *data, size_t size);

/* Returns how many bytes it read: fewer only at the end of the file, or on failure. */
size_t pread_most(int fd, void *data, size_t size, uint64_t offset);

/* Appends the rest of a file to `out`, and leaves an uncounted NUL behind it. */
bool read_to_end(int fd, byte_vec *out);

/* Opens a path that came from untrusted input. A FIFO, a device or a file of procfs and its like
 * is refused, with EINVAL. */
int open_regular_file(const char *path);

/* Opens a new file without a name, in TMPDIR. */
int open_temporary_file(void);

/* Closes a descriptor unless it is -1, and sets it to -1. Keeps errno. */
void close_fd(int *fd);
