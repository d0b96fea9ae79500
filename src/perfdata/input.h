/* Gets at the bytes of a recording, however it arrives, or says why it cannot. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/stat.h>

/* Either `mapped` holds all of it, or it streams from `fd` and `start` holds what was read. */
struct input {
    struct bytes mapped;
    int fd;
    byte_vec start;
    int64_t modified; /* or 0 */
    bool has_cut_wrapping;
    const char *path; /* of a regular file, or NULL */
    struct stat opened;
};

/* "-" is standard input. A gzip or zstd wrapping is taken off. Without `trust_owner`, a file must
 * belong to this user or to root. */
bool input_open(struct input *input, const char *path, bool trust_owner, struct error *error);
/* Maps a file as it is: one of the record streams in a recording's folder. */
bool input_open_bare(struct input *input, const char *path, struct error *error);
/* Fills an empty `text` with all of an input, if that starts like text. Changes `error` only if
 * the text cannot all be read or is too long. */
void input_read_text(struct input *input, const char *name, byte_vec *text, struct error *error);
/* Fails if the file has become shorter. What it lost has read as zeros. */
bool input_check(const struct input *input, struct error *error);
/* Mapped pages count as the process's memory, so they are given back this often. */
#define TRIM_INTERVAL (32 * MIB)
/* Takes an input's mapping, or a start of it. It stays readable. */
void input_trim(struct bytes mapped);
void input_close(struct input *input);

const char *input_display_name(const char *path);
