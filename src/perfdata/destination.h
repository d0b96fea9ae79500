/* The file that a recording goes to. It gets its name only on commit, so that a run which never
 * starts leaves an earlier recording as it was. It has that name again when it is closed, whatever
 * became of the name or its folder meanwhile. A file that is no recording is never moved or
 * replaced, except with IF_EXISTS_OVERWRITE.
 *
 * A recording is locked with flock() for as long as it is written or is being appended to. */
#pragma once

#include "base/guarded_path.h"

enum if_exists { IF_EXISTS_KEEP_OLD, IF_EXISTS_OVERWRITE, IF_EXISTS_REFUSE, IF_EXISTS_APPEND };

struct destination {
    int fd;
    const char *name; /* for messages */
    bool is_pipe;
    bool replaces_content; /* a file that is not empty has the name now */
    enum if_exists if_exists;
    struct output_file *file; /* NULL when writing directly */
};

/* "-" is standard output. */
bool destination_open(struct destination *destination, const char *path, enum if_exists if_exists,
                      struct error *error);
bool destination_commit(struct destination *destination, struct error *error);
/* Gives a file, committed or not, another name for good. */
bool destination_rename(struct destination *destination, const char *path, struct error *error);
/* Removes what was never committed. Fails if closing reveals a failed write, or if the file cannot
 * have its name. */
bool destination_close(struct destination *destination, struct error *error);
