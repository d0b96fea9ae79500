#include "perfdata/destination.h"

#include "base/clock.h"
#include "base/io.h"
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
    destination->fd =
        is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_guarded(path, O_WRONLY, error);
    if (destination->fd < 0 && is_stdout)
        return fail_errno(error, "cannot open %s", destination->name);
    if (destination->fd < 0) {
        error_prepend(error, "cannot open %s: ", path);
        return false;
    }
    if (destination->if_exists == IF_EXISTS_APPEND)
        return fail(error, "-A needs a file to append to, and %s is none", destination->name);
    return !isatty(destination->fd) ||
           fail(error, "%s is a terminal: pipe it into a reader, or name a file with -o",
                destination->name);
}

/* Through a symbolic link, it is the file behind it that is replaced. */
static bool find_file(struct guarded_path *place, const char *path, struct error *error)
{
    bool found = guarded_path_find(place, path, error);
    char *real = found && place->is_kernel_link ? realpath(path, NULL) : NULL;
    if (real) {
        close_fd(&place->folder);
        found = guarded_path_find(place, real, error);
    }
    free(real);
    if (!found)
        error_prepend(error, "cannot create %s: ", path);
    return found;
}

static bool create_temporary(struct destination *destination, struct error *error)
{
    const struct guarded_path *place = destination->place;
    do {
        free(destination->temporary);
        destination->temporary = xasprintf(".%.200s.%08x", place->name, (uint32_t)monotonic_ns());
        destination->fd = openat(place->folder, destination->temporary,
                                 O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (destination->fd < 0 && errno == EEXIST);
    return destination->fd >= 0 || fail_errno(error, "cannot create %s", destination->name);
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
    destination->place = xmalloc(sizeof *destination->place);
    if (find_file(destination->place, path, error) && create_temporary(destination, error))
        return true;
    if (error->code)
        error_append(error, "\nName a file in a folder that you can write to with -o.");
    return false;
}

static bool move_to(struct destination *destination, int folder, const char *name)
{
    const struct guarded_path *place = destination->place;
    if (renameat(place->folder, destination->temporary ?: place->name, folder, name) < 0)
        return false;
    free(destination->temporary);
    destination->temporary = NULL;
    return true;
}

/* Renaming over an older one would make ext4 write this one out first, and the run wait. So that
 * one steps aside, and goes only once its place is taken. */
static bool keep_as(const struct destination *destination, const char *old)
{
    int folder = destination->place->folder;
    char *aside = xasprintf("%s.old", destination->temporary);
    struct stat older;
    bool is_aside = fstatat(folder, old, &older, AT_SYMLINK_NOFOLLOW) == 0 &&
                    S_ISREG(older.st_mode) && renameat(folder, old, folder, aside) == 0;
    bool kept = renameat(folder, destination->place->name, folder, old) == 0;
    int cause = errno;
    if (is_aside && kept)
        unlinkat(folder, aside, 0);
    else if (is_aside)
        renameat(folder, aside, folder, old);
    free(aside);
    errno = cause;
    return kept;
}

bool destination_commit(struct destination *destination, struct error *error)
{
    if (!destination->temporary)
        return true;
    const struct guarded_path *place = destination->place;
    if (destination->replaces_content && destination->if_exists == IF_EXISTS_KEEP_OLD) {
        char *old = xasprintf("%s.old", place->name);
        bool kept = keep_as(destination, old) || errno == ENOENT ||
                    fail_errno(error, "cannot keep the earlier recording as %s", old);
        free(old);
        if (!kept)
            return false;
    }
    return move_to(destination, place->folder, place->name) ||
           fail_errno(error, "cannot replace %s", destination->name);
}

bool destination_rename(struct destination *destination, const char *path, struct error *error)
{
    struct guarded_path new;
    bool renamed = find_file(&new, path, error) && (move_to(destination, new.folder, new.name) ||
                                                    fail_errno(error, "cannot create %s", path));
    close_fd(&new.folder);
    return renamed;
}

bool destination_close(struct destination *destination, struct error *error)
{
    if (destination->temporary && destination->fd >= 0)
        unlinkat(destination->place->folder, destination->temporary, 0);
    bool closed = destination->fd < 0 || close(destination->fd) == 0 ||
                  fail_errno(error, "cannot write %s", destination->name);
    if (destination->place)
        close_fd(&destination->place->folder);
    free(destination->temporary);
    free(destination->place);
    *destination = (struct destination){.fd = -1};
    return closed;
}
