#include "record/process/file_versions.h"

#include "base/io.h"
#include "binaries/search.h"
#include "record/process/roots.h"

#include <sys/mman.h>
#include <sys/sendfile.h>

/* Copying holds up the drainer, by about a millisecond for each megabyte. */
#define COPY_SIZE_LIMIT (4 * MIB)
#define ALL_COPIES_LIMIT (64 * MIB)

static int copy_file(int fd, size_t size)
{
    int copy = memfd_create("binary", MFD_CLOEXEC);
    if (copy >= 0 &&
        (!can_afford_descriptor(copy) || sendfile(copy, fd, &(off_t){0}, size) != (ssize_t)size))
        close_fd(&copy);
    return copy;
}

bool file_version_take(struct file_version *version, int fd, uint32_t known, uint64_t *copied)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || file_stamp(&status) == known)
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
