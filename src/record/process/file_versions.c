#include "record/process/file_versions.h"

#include "base/clock.h"
#include "base/io.h"
#include "binaries/search.h"
#include "record/process/roots.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

/* Copying holds up the drainer, by about a millisecond for each megabyte. */
#define COPY_SIZE_LIMIT (4 * MIB)
#define ALL_COPIES_LIMIT (64 * MIB)
#define STAMP_OF_LOST_VERSION UINT32_MAX

static int copy_file(int fd, size_t size)
{
    int copy = memfd_create("binary", MFD_CLOEXEC);
    if (copy >= 0 &&
        (!can_afford_descriptor(copy) || sendfile(copy, fd, &(off_t){0}, size) != (ssize_t)size))
        close_fd(&copy);
    return copy;
}

/* A write sets both times. chmod and mv set only the time of change, but so, in effect, does cp -p:
 * that one is ruled out while the process lives, since a running program cannot be written to. */
static bool was_written_since(int fd, struct file_use use)
{
    struct stat status;
    if (!use.mapped_at || fstat(fd, &status) < 0)
        return false;
    uint64_t changed_at = ns_from_timespec(status.st_ctim);
    /* A time in the future is from a file server's clock, and says nothing. */
    if (changed_at <= use.mapped_at || changed_at > clock_ns(CLOCK_REALTIME))
        return false;
    return changed_at == ns_from_timespec(status.st_mtim) ||
           (status.st_nlink && kill(use.pid, 0) < 0 && errno == ESRCH);
}

bool file_version_take(struct file_version *version, int fd, struct file_use use, uint64_t *copied)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || file_stamp(&status) == version->stamp)
        return false;
    struct elf_file *head = elf_file_open_head(fd, 0);
    *version = (struct file_version){.stamp = file_stamp(&status),
                                     .is_elf = head,
                                     .lacks_build_id = head && !head->build_id.size,
                                     .copy = -1};
    elf_file_close(head);
    size_t size = (size_t)status.st_size;
    if (version->lacks_build_id && size <= COPY_SIZE_LIMIT && *copied + size <= ALL_COPIES_LIMIT) {
        version->copy = copy_file(fd, size);
        *copied += size;
    }
    /* This comes last, so that it also covers the time of copying. */
    if (was_written_since(fd, use)) {
        close_fd(&version->copy);
        version->lacks_build_id = true;
        if (version->is_elf)
            version->stamp = STAMP_OF_LOST_VERSION;
    }
    return true;
}

struct file_version file_versions_find(const file_version_vec *versions, uint64_t time)
{
    return versions->count ? versions->items[MAX(vec_rank(versions, since, time), 1) - 1]
                           : (struct file_version){.copy = -1};
}

bool file_has_stamp(int fd, uint32_t stamp)
{
    struct stat status;
    return fstat(fd, &status) == 0 && file_stamp(&status) == stamp;
}

void file_versions_free(file_version_vec *versions)
{
    vec_for_each (version, versions)
        close_fd(&version->copy);
    vec_free(versions);
}
