#include "perfdata/destination.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool open_stream(struct destination *destination, const char *path, struct error *error)
{
    bool is_stdout = text_equal(path, "-");
    destination->name = is_stdout ? "standard output" : path;
    destination->is_pipe = true;
    destination->fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (destination->fd < 0)
        return fail_errno(error, "cannot open %s", destination->name);
    if (destination->if_exists == IF_EXISTS_APPEND)
        return fail(error, "-A needs a file to append to, and %s is none", destination->name);
    return !isatty(destination->fd) ||
           fail(error, "%s is a terminal: pipe it into a reader, or name a file with -o",
                destination->name);
}

bool destination_open(struct destination *destination, const char *path, enum if_exists if_exists,
                      struct error *error)
{
    *destination = (struct destination){.fd = -1, .name = path, .if_exists = if_exists};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (text_equal(path, "-") || (exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return open_stream(destination, path, error);
    if (!*path || (exists && S_ISDIR(status.st_mode)))
        return fail(error, "'%s' is a folder: name a file with -o", path);
    if (exists && if_exists == IF_EXISTS_REFUSE)
        return fail(error,
                    "%s exists. Append to it with -A, overwrite it with -f, or name another "
                    "file with -o.",
                    path);

    destination->replaces_content = exists && status.st_size;
    /* Through a symbolic link, it is the file behind it that is replaced. */
    destination->path = realpath(path, NULL) ?: xstrdup(path);
    destination->temporary =
        xasprintf("%.*s.%.200s.XXXXXX", (int)(base_name(destination->path) - destination->path),
                  destination->path, base_name(destination->path));
    destination->fd = mkostemp(destination->temporary, O_CLOEXEC);
    if (destination->fd >= 0)
        return true;
    error_set_errno(error, "cannot create %s", path);
    error_append(error, "\nName a file in a folder that you can write to with -o.");
    return false;
}

bool destination_commit(struct destination *destination, struct error *error)
{
    if (!destination->temporary)
        return true;
    if (destination->replaces_content && destination->if_exists == IF_EXISTS_KEEP_OLD) {
        char *old = xasprintf("%s.old", destination->path);
        bool kept = rename(destination->path, old) == 0 || errno == ENOENT ||
                    fail_errno(error, "cannot keep the earlier recording as %s", old);
        free(old);
        if (!kept)
            return false;
    }
    if (rename(destination->temporary, destination->path) < 0)
        return fail_errno(error, "cannot replace %s", destination->name);
    free(destination->temporary);
    destination->temporary = NULL;
    return true;
}

bool destination_rename(struct destination *destination, const char *path, struct error *error)
{
    if (rename(destination->temporary ?: destination->path, path) < 0)
        return fail_errno(error, "cannot create %s", path);
    free(destination->temporary);
    destination->temporary = NULL;
    return true;
}

bool destination_close(struct destination *destination, struct error *error)
{
    if (destination->temporary && destination->fd >= 0)
        unlink(destination->temporary);
    bool closed = destination->fd < 0 || close(destination->fd) == 0 ||
                  fail_errno(error, "cannot write %s", destination->name);
    free(destination->temporary);
    free(destination->path);
    *destination = (struct destination){.fd = -1};
    return closed;
}
