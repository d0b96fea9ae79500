/* The file that a recording goes to. It gets its name only on commit, so that a run which never
 * starts leaves an earlier recording as it was. */
#pragma once

#include "base/guarded_path.h"

enum if_exists { IF_EXISTS_KEEP_OLD, IF_EXISTS_OVERWRITE, IF_EXISTS_REFUSE, IF_EXISTS_APPEND };

struct destination {
    int fd;
    const char *name; /* for messages */
    bool is_pipe;
    bool replaces_content; /* a file that is not empty has the name now */
    enum if_exists if_exists;
    struct guarded_path *place; /* NULL when writing directly */
    char *temporary;            /* its name there until it is committed */
};

/* "-" is standard output. */
bool destination_open(struct destination *destination, const char *path, enum if_exists if_exists,
                      struct error *error);
bool destination_commit(struct destination *destination, struct error *error);
/* Gives a file, committed or not, another name for good. */
bool destination_rename(struct destination *destination, const char *path, struct error *error);
/* Removes what was never committed. Fails if closing reveals a failed write. */
bool destination_close(struct destination *destination, struct error *error);
