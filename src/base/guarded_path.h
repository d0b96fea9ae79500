/* Resolves a path one component at a time. Root often writes to folders that others can change,
 * such as /tmp, so as root this refuses to follow another user's symbolic link. */
#pragma once

#include "base/error.h"

#include <limits.h>

struct guarded_path {
    int folder;              /* held open, so that no link can be put in its way later */
    char name[NAME_MAX + 1]; /* may not exist yet */
    bool is_kernel_link;     /* such as /proc/self/fd/1, which only the kernel can follow */
};

/* The message is only the cause, for the caller to prepend to. The caller closes `folder`, which is
 * -1 after a failure. */
bool guarded_path_find(struct guarded_path *place, const char *path, struct error *error);
/* As open(). A new file gets mode 0600. */
int guarded_path_open(const struct guarded_path *place, int flags);

/* Makes the missing folders on the way to a file. A failure shows when the file is opened. */
void guarded_make_folders(const char *path);

/* Finds and opens. The message is again only the cause. */
int open_guarded(const char *path, int flags, struct error *error);
/* As open_regular_file(), for a file that a program has left in a shared folder. */
int open_regular_file_guarded(const char *path);
