#include "base/guarded_path.h"

#include "base/io.h"
#include "base/shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define LINK_LIMIT 40 /* the kernel's */

struct walk {
    struct guarded_path *place;
    char *path; /* with the links so far spelt out */
    const char *rest;
    int links;
    bool has_arrived;
};

static bool fail_with(struct error *error, int code)
{
    error_set(error, code, "%s", strerror(code));
    return false;
}

static bool enter(struct guarded_path *place, const char *name, int flags, struct error *error)
{
    int folder = openat(place->folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);
    close_fd(&place->folder);
    place->folder = folder;
    return folder >= 0 || fail_with(error, errno);
}

/* Takes over `path`. */
static bool continue_with(struct walk *walk, char *path, struct error *error)
{
    free(walk->path);
    walk->rest = walk->path = path;
    return enter(walk->place, *path == '/' ? "/" : ".", 0, error);
}

static bool follow(struct walk *walk, int link, struct error *error)
{
    struct guarded_path *place = walk->place;
    struct statfs system;
    struct stat status;
    if (link < 0 || fstatfs(link, &system) < 0 || fstat(link, &status) < 0)
        return fail_with(error, errno);
    if (system.f_type == PROC_SUPER_MAGIC) {
        walk->has_arrived = place->is_kernel_link = !*walk->rest;
        return walk->has_arrived || enter(place, place->name, 0, error);
    }
    if (geteuid() == 0 && status.st_uid != 0)
        return fail(error,
                    "%s is a symbolic link of user %u's, which root does not follow. "
                    "If you trust it, name its target instead.",
                    place->name, status.st_uid);
    char target[PATH_MAX];
    ssize_t size = readlinkat(link, "", target, sizeof target);
    if (size < 0 || ++walk->links > LINK_LIMIT)
        return fail_with(error, size < 0 ? errno : ELOOP);
    return continue_with(walk, xasprintf("%.*s%s", (int)size, target, walk->rest), error);
}

static bool take_step(struct walk *walk, struct error *error)
{
    struct guarded_path *place = walk->place;
    const char *name = walk->rest + strspn(walk->rest, "/");
    size_t length = strcspn(name, "/");
    if (length > NAME_MAX)
        return fail_with(error, ENAMETOOLONG);
    *(char *)mempcpy(place->name, length ? name : ".", MAX(length, 1)) = 0;
    walk->rest = name + length;

    struct stat status;
    if (fstatat(place->folder, place->name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISLNK(status.st_mode)) {
        walk->has_arrived = !*walk->rest;
        return walk->has_arrived || enter(place, place->name, O_NOFOLLOW, error);
    }
    /* Read the owner and the target from the same descriptor, so that the link cannot be
     * swapped. */
    int link = openat(place->folder, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    bool followed = follow(walk, link, error);
    close_fd(&link);
    return followed;
}

bool guarded_path_find(struct guarded_path *place, const char *path, struct error *error)
{
    *place = (struct guarded_path){.folder = AT_FDCWD};
    struct walk walk = {.place = place};
    bool ok = *path ? continue_with(&walk, xstrdup(path), error) : fail_with(error, ENOENT);
    while (ok && !walk.has_arrived)
        ok = take_step(&walk, error);
    if (!ok)
        close_fd(&place->folder);
    free(walk.path);
    return ok;
}

int guarded_path_open(const struct guarded_path *place, int flags)
{
    flags |= O_CLOEXEC | O_NOCTTY | (place->is_kernel_link ? 0 : O_NOFOLLOW);
    return openat(place->folder, place->name, flags, 0600);
}

void guarded_make_folders(const char *path)
{
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        char *folder = xstrndup(path, (size_t)(slash - path));
        struct guarded_path place;
        struct error shows_later;
        if (guarded_path_find(&place, folder, &shows_later))
            mkdirat(place.folder, place.name, 0777);
        close_fd(&place.folder);
        free(folder);
    }
}

int open_guarded(const char *path, int flags, struct error *error)
{
    struct guarded_path place;
    if (!guarded_path_find(&place, path, error))
        return -1;
    int fd = guarded_path_open(&place, flags);
    if (fd < 0)
        fail_with(error, errno);
    close_fd(&place.folder);
    return fd;
}

int open_regular_file_guarded(const char *path)
{
    struct error error = {0};
    struct stat meant;
    struct stat opened;
    /* Most of these files do not exist, and the guarded walk takes eight system calls to find that
     * out. */
    if (lstat(path, &meant) < 0 && errno == ENOENT)
        return -1;
    int handle = open_guarded(path, O_PATH, &error);
    errno = error.code;
    int fd =
        shortage_watch(handle) >= 0 && fstat(handle, &meant) == 0 ? open_regular_file(path) : -1;
    if (fd >= 0 &&
        (fstat(fd, &opened) < 0 || opened.st_dev != meant.st_dev || opened.st_ino != meant.st_ino))
        close_fd(&fd);
    close_fd(&handle);
    return fd;
}
