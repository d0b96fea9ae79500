#include "perfdata/destination.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "perfdata/format.h"

#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_STEP (64 * MIB)

struct output_file {
    struct guarded_path place;
    char *full_path; /* for when the working folder has gone; or NULL */
    char *temporary; /* its name in that place until it is committed */
    bool is_committed, is_renamed;
    int earlier;       /* the locked file that is appended to, or -1 */
    bool made_earlier; /* empty, so as to have one to lock */
};

enum occupant { OCCUPANT_NONE /* or an empty file */, OCCUPANT_RECORDING, OCCUPANT_OTHER };

static enum occupant occupant_of(int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (S_ISREG(status.st_mode) && !status.st_size))
        return OCCUPANT_NONE;
    if (!S_ISREG(status.st_mode))
        return OCCUPANT_OTHER;
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    uint64_t magic = 0;
    /* What a run under sudo has left cannot be read, and is known by its mode. */
    bool is_recording = fd < 0 ? status.st_uid != geteuid() && (status.st_mode & 0777) == 0600
                               : pread_most(fd, &magic, sizeof magic, 0) &&
                                     (magic == FILE_MAGIC || magic == bswap_64(FILE_MAGIC));
    close_fd(&fd);
    return is_recording ? OCCUPANT_RECORDING : OCCUPANT_OTHER;
}

static bool is_named(int fd, int folder, const char *name, int flags)
{
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) == 0 && fstatat(folder, name, &named, flags) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

static bool is_in_place(int fd, const struct guarded_path *place)
{
    return is_named(fd, place->folder, place->name, AT_SYMLINK_NOFOLLOW);
}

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
    struct output_file *file = destination->file;
    do {
        free(file->temporary);
        file->temporary = xasprintf(".%.200s.%08x", file->place.name, (uint32_t)monotonic_ns());
        destination->fd = openat(file->place.folder, file->temporary,
                                 O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (destination->fd < 0 && errno == EEXIST);
    if (destination->fd < 0)
        return fail_errno(error, "cannot create %s", destination->name);
    flock(destination->fd, LOCK_EX | LOCK_NB);
    return true;
}

/* Two runs that each copied the same earlier one would lose one of theirs. A file that cannot be
 * opened is left for its reader to explain. */
static bool lock_earlier(struct destination *destination, struct error *error)
{
    struct output_file *file = destination->file;
    do {
        close_fd(&file->earlier);
        file->earlier = guarded_path_open(&file->place, O_RDWR | O_CREAT | O_EXCL);
        file->made_earlier = file->earlier >= 0;
        if (file->earlier < 0)
            file->earlier = guarded_path_open(&file->place, O_RDONLY);
        if (file->earlier >= 0 && flock(file->earlier, LOCK_EX | LOCK_NB) < 0 &&
            errno == EWOULDBLOCK) {
            file->made_earlier = false;
            return fail(error,
                        "cannot append to %s: another run is still writing it. Wait for "
                        "that one, or name another file with -o; the views can merge them.",
                        destination->name);
        }
    } while (file->earlier >= 0 && !is_in_place(file->earlier, &file->place));
    return true;
}

static bool check_occupants(const struct destination *destination, struct error *error)
{
    const struct guarded_path *place = &destination->file->place;
    enum occupant present = occupant_of(place->folder, place->name);
    char *old = xasprintf("%s.old", place->name);
    bool is_old_in_the_way = present && occupant_of(place->folder, old) == OCCUPANT_OTHER;
    free(old);
    if (present == OCCUPANT_OTHER)
        return fail(error,
                    "%s exists, and is no recording. Name another file with -o, or have "
                    "record overwrite it with -f.",
                    destination->name);
    return !is_old_in_the_way ||
           fail(error,
                "cannot keep the earlier %s: %s.old exists, and is no recording. Move that "
                "away, or name another file with -o.",
                destination->name, place->name);
}

static bool open_file(struct destination *destination, const char *path, struct error *error)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    struct output_file *file = destination->file = xmalloc(sizeof *file);
    *file = (struct output_file){.full_path = folder ? xasprintf("%s/%s", folder, path) : NULL,
                                 .earlier = -1};
    free(folder);
    if (!find_file(&file->place, path, error) ||
        (destination->if_exists == IF_EXISTS_APPEND && !lock_earlier(destination, error)) ||
        (destination->if_exists == IF_EXISTS_KEEP_OLD && !check_occupants(destination, error)))
        return false;
    destination->replaces_content = occupant_of(file->place.folder, file->place.name);
    return create_temporary(destination, error);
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
    if (open_file(destination, path, error))
        return true;
    if (error->code)
        error_append(error, "\nName a file in a folder that you can write to with -o.");
    return false;
}

/* Renaming over an older one would make ext4 write this one out first, and the run wait. So that
 * one steps aside, and goes only once its place is taken. */
static bool keep_as(const struct output_file *file, const char *old)
{
    int folder = file->place.folder;
    char *aside = xasprintf("%s.old", file->temporary);
    bool is_aside = renameat(folder, old, folder, aside) == 0;
    bool kept = renameat(folder, file->place.name, folder, old) == 0;
    int cause = errno;
    if (is_aside && kept)
        unlinkat(folder, aside, 0);
    else if (is_aside)
        renameat(folder, aside, folder, old);
    free(aside);
    errno = cause;
    return kept;
}

/* Fails with EEXIST if that would cost a file which is no recording. */
static bool clear_the_name(const struct destination *destination)
{
    const struct output_file *file = destination->file;
    const struct guarded_path *place = &file->place;
    enum occupant present = occupant_of(place->folder, place->name);
    if (!present || destination->if_exists == IF_EXISTS_OVERWRITE ||
        (file->earlier >= 0 && is_in_place(file->earlier, place)))
        return true;
    char *old = xasprintf("%s.old", place->name);
    bool can_move =
        present == OCCUPANT_RECORDING && occupant_of(place->folder, old) != OCCUPANT_OTHER;
    errno = EEXIST;
    bool is_clear = can_move && (keep_as(file, old) || errno == ENOENT);
    free(old);
    return is_clear;
}

static bool take_name(struct destination *destination)
{
    struct output_file *file = destination->file;
    const struct guarded_path *place = &file->place;
    if (!clear_the_name(destination) ||
        renameat(place->folder, file->temporary, place->folder, place->name) < 0)
        return false;
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

bool destination_commit(struct destination *destination, struct error *error)
{
    struct output_file *file = destination->file;
    if (!file || file->is_committed)
        return true;
    /* The command runs by now, and may have been quicker. Closing sees to that. */
    file->is_committed = take_name(destination) || errno == ENOENT || errno == EEXIST;
    if (file->is_committed && !file->temporary)
        close_fd(&file->earlier);
    return file->is_committed || fail_errno(error, "cannot replace %s", destination->name);
}

static void remove_temporary(struct output_file *file)
{
    if (file->temporary)
        unlinkat(file->place.folder, file->temporary, 0);
    free(file->temporary);
    file->temporary = NULL;
}

/* A file that has lost its last name cannot be given a new one, so this continues with a copy. */
static bool copy_beside(struct destination *destination, const char *path, struct error *error)
{
    struct output_file *file = destination->file;
    remove_temporary(file);
    close_fd(&file->place.folder);
    guarded_make_folders(path);
    if (!find_file(&file->place, path, error))
        return false;
    int original = destination->fd;
    bool is_copied = create_temporary(destination, error);
    off_t offset = 0;
    for (ssize_t size = 1; is_copied && size;) {
        size = sendfile(destination->fd, original, &offset, COPY_STEP);
        is_copied = size >= 0 || fail_errno(error, "cannot write %s", path);
    }
    close(original);
    return is_copied;
}

static bool restore_name(struct destination *destination, struct error *error)
{
    struct output_file *file = destination->file;
    struct stat here;
    bool has_working_folder = stat(".", &here) == 0 && here.st_nlink;
    const char *path = has_working_folder ? destination->name : file->full_path ?: destination->name;
    if (!copy_beside(destination, path, error)) {
        error_prepend(error, "%s was removed while it was written: ", destination->name);
        return false;
    }
    if (take_name(destination))
        return true;
    error_set_errno(error, "cannot name the recording %s", destination->name);
    const char *spare = file->temporary + strlen(".");
    if (renameat(file->place.folder, file->temporary, file->place.folder, spare) == 0)
        error_append(error, "\nIt is in that folder as %s.", spare);
    return false;
}

bool destination_rename(struct destination *destination, const char *path, struct error *error)
{
    struct output_file *file = destination->file;
    struct guarded_path new;
    guarded_make_folders(path);
    bool is_there = is_named(destination->fd, file->place.folder,
                             file->temporary ?: file->place.name, AT_SYMLINK_NOFOLLOW);
    if (!(is_there || copy_beside(destination, path, error)) || !find_file(&new, path, error))
        return false;
    file->is_renamed = renameat(file->place.folder, file->temporary ?: file->place.name, new.folder,
                                new.name) == 0 ||
                       fail_errno(error, "cannot create %s", path);
    close_fd(&new.folder);
    return file->is_renamed;
}

/* A name such as /dev/stdout goes on leading to the file that was replaced. */
static bool has_its_name(const struct destination *destination)
{
    if (is_named(destination->fd, AT_FDCWD, destination->name, 0))
        return true;
    struct guarded_path place;
    struct error is_gone;
    bool is_found = guarded_path_find(&place, destination->name, &is_gone);
    close_fd(&place.folder);
    return is_found && place.is_kernel_link;
}

static bool close_file(struct destination *destination, struct error *error)
{
    struct output_file *file = destination->file;
    bool is_where_it_belongs = !file->is_committed || file->is_renamed || destination->fd < 0 ||
                               has_its_name(destination) || restore_name(destination, error);
    remove_temporary(file);
    if (file->made_earlier && file->earlier >= 0 && is_in_place(file->earlier, &file->place))
        unlinkat(file->place.folder, file->place.name, 0);
    close_fd(&file->earlier);
    close_fd(&file->place.folder);
    free(file->full_path);
    free(file);
    return is_where_it_belongs;
}

bool destination_close(struct destination *destination, struct error *error)
{
    bool closed = !destination->file || close_file(destination, error);
    if (destination->fd >= 0 && close(destination->fd) < 0 && closed)
        closed = fail_errno(error, "cannot write %s", destination->name);
    *destination = (struct destination){.fd = -1};
    return closed;
}
