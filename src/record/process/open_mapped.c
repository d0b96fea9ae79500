#include "record/process/open_mapped.h"

#include "base/io.h"
#include "base/text.h"
#include "elf/file.h"
#include "host/host.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

/* Frees the path. A build id is checked when the file is used; an inode can be checked at once,
 * except across an overlay, which shows another device. */
static int open_candidate(char *path, const struct file_identity *file, bool needs_proof)
{
    int fd = open_regular_file(path);
    free(path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fd;
    bool comparable = file->inode && status.st_dev == makedev(file->major, file->minor);
    if (comparable ? status.st_ino != file->inode : needs_proof)
        close_fd(&fd);
    return fd;
}

static bool is_same_path(const char *now, const char *mapped)
{
    return starts_with(now, mapped) &&
           (!now[strlen(mapped)] || text_equal(now + strlen(mapped), " (deleted)"));
}

/* Without privileges, a file that has no name can be had only where the process has it open. */
static int open_among_descriptors(const struct mmap_record *mapping)
{
    struct listing descriptors = {0};
    int fd = -1;
    host_list(&(struct host){0}, &descriptors, "/proc/%d/fd", mapping->pid);
    for (size_t i = 0; fd < 0 && i < descriptors.names.count; i++) {
        char *path = xasprintf("/proc/%d/fd/%s", mapping->pid, descriptors.names.items[i]);
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) > 0 && is_same_path(target, mapping->path))
            fd = open_candidate(xstrdup(path), &mapping->file, false);
        free(path);
        /* Several may have one name. */
        struct elf_file *file = fd >= 0 && mapping->file.build_id.size ? elf_file_open(fd) : NULL;
        if (mapping->file.build_id.size &&
            !(file && build_id_equal(&file->build_id, &mapping->file.build_id)))
            close_fd(&fd);
        elf_file_close(file);
    }
    listing_free(&descriptors);
    return fd;
}

int copy_vdso(const struct mmap_record *mapping)
{
    struct iovec copy = {.iov_base = xmalloc(MIN(mapping->size, MIB)),
                         .iov_len = MIN(mapping->size, MIB)};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
    struct iovec original = {.iov_base = (void *)(uintptr_t)mapping->start,
                             .iov_len = copy.iov_len};
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (process_vm_readv(mapping->pid, &copy, 1, &original, 1, 0) != (ssize_t)copy.iov_len ||
        memcmp(copy.iov_base, ELFMAG, MIN(SELFMAG, copy.iov_len)) != 0 ||
        !write_all(fd, copy.iov_base, copy.iov_len))
        close_fd(&fd);
    free(copy.iov_base);
    return fd;
}

int open_mapped(const struct mmap_record *mapping)
{
    const struct file_identity *file = &mapping->file;
    int fd = open_candidate(xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
                                      mapping->start, mapping->start + mapping->size),
                            file, false);
    if (fd < 0)
        fd = open_candidate(xasprintf("/proc/%d/root%s", mapping->pid, mapping->path), file, false);
    if (fd < 0)
        fd = open_candidate(xstrdup(mapping->path), file, false);
    if (fd < 0)
        fd = open_among_descriptors(mapping);
    if (fd < 0)
        fd = open_candidate(xasprintf("/proc/%d/exe", mapping->pid), file, !file->build_id.size);
    return fd;
}
