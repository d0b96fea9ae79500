#include "base/io.h"

#include "base/shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool worth_retrying(int fd, short readiness)
{
    if (errno == EAGAIN) {
        poll(&(struct pollfd){.fd = fd, .events = readiness}, 1, -1);
        return true;
    }
    return errno == EINTR;
}

static bool write_at(int fd, const uint8_t *data, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = offset < 0 ? write(fd, data + done, size - done)
                                     : pwrite(fd, data + done, size - done, offset + (off_t)done);
        if (written >= 0)
            done += (size_t)written;
        else if (!worth_retrying(fd, POLLOUT))
            return false;
    }
    return true;
}

bool write_all(int fd, const void *data, size_t size)
{
    return write_at(fd, data, size, -1);
}

bool pwrite_all(int fd, const void *data, size_t size, uint64_t offset)
{
    return write_at(fd, data, size, (off_t)offset);
}

ssize_t read_some(int fd, void *data, size_t size)
{
    for (;;) {
        ssize_t got = read(fd, data, size);
        if (got >= 0 || !worth_retrying(fd, POLLIN))
            return got;
    }
}

size_t pread_most(int fd, void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    for (ssize_t got = 1; got > 0 && done < size; done += (size_t)MAX(got, 0)) {
        got =
            TEMP_FAILURE_RETRY(pread(fd, (char *)data + done, size - done, (off_t)(offset + done)));
        shortage_watch(got < 0 ? -1 : 0);
    }
    return done;
}

bool read_to_end(int fd, byte_vec *out)
{
    for (;;) {
        vec_reserve(out, 4 * KIB);
        ssize_t got = read_some(fd, out->items + out->count, out->capacity - out->count);
        if (got <= 0) {
            out->items[out->count] = 0;
            return shortage_watch((int)got) == 0;
        }
        out->count += (size_t)got;
    }
}

/* Files in procfs and its like look regular, but reading one can block, never end, or act on a
 * device. */
static bool is_made_up(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
            system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC);
}

int open_regular_file(const char *path)
{
    /* Check before opening, since opening a device can have side effects. Check again afterwards,
     * in case the file was swapped. */
    struct stat status;
    if (stat(path, &status) < 0)
        return -1;
    if (S_ISREG(status.st_mode) && !is_made_up(path)) {
        int fd = shortage_watch(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
        if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
            return fd;
        close(fd);
    }
    errno = EINVAL;
    return -1;
}

int open_temporary_file(void)
{
    const char *folder = secure_getenv("TMPDIR");
    char *path = xasprintf("%s/uncork-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}

void close_fd(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
