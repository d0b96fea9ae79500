/* The contents that one file without a build id has had during a recording. Its inode stays the
 * same when it is overwritten in place, as by cp. A zeroed list is empty. */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

struct file_version {
    uint64_t since; /* the time of the first record that mapped it */
    uint32_t stamp; /* see binaries/search.h */
    bool is_elf, lacks_build_id;
    int copy; /* a descriptor, which keeps this content readable after the next comes; or -1 */
};

typedef VEC(struct file_version) file_version_vec;

struct file_use {
    pid_t pid;
    uint64_t mapped_at; /* on the wall clock; 0 if unknown */
};

/* Replaces `version`, the last one or a zeroed one, by what the file is now. Returns false if that
 * is the same or cannot be seen. If the file was written after it was mapped, the version gets a
 * stamp that fits no file. `copied` counts the bytes of all copies, which are limited. */
bool file_version_take(struct file_version *version, int fd, struct file_use use, uint64_t *copied);
/* The one that a mapping of that time shows; its stamp is 0 if there are none. */
struct file_version file_versions_find(const file_version_vec *versions, uint64_t time);
bool file_has_stamp(int fd, uint32_t stamp);
void file_versions_free(file_version_vec *versions);
