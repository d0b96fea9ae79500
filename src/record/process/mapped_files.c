#include "record/process/mapped_files.h"

#include "base/io.h"
#include "base/text.h"
#include "symbols/jit.h"
#include "tasks/tasks.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

struct mapped_file {
    int fd;
    int root; /* as process_table_keep_root() gives it */
    bool is_open, is_alias;
    struct build_id build_id;
    struct timespec identified_at; /* the file's time when that was read */
};

/* Locks the set, and returns an entry that is valid until it is unlocked. */
static struct mapped_file *lock_entry(struct mapped_files *held, const char *path,
                                      struct file_identity file)
{
    byte_vec key = {0};
    binary_key_pack(&key, &(struct binary_key){.kind = BINARY_FILE, .path = path, .file = file});
    pthread_mutex_lock(&held->lock);
    uint32_t id = intern(&held->keys, key.items, key.count);
    vec_free(&key);
    return vec_slot(&held->files, id);
}

static struct mapped_file get(struct mapped_files *held, const char *path,
                              struct file_identity file)
{
    struct mapped_file entry = *lock_entry(held, path, file);
    pthread_mutex_unlock(&held->lock);
    return entry;
}

static void put(struct mapped_files *held, const char *path, struct file_identity file,
                struct mapped_file entry)
{
    *lock_entry(held, path, file) = entry;
    pthread_mutex_unlock(&held->lock);
}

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

/* uncork's own vDSO stands in for that of any 64-bit program, but this one must be copied. */
static int copy_vdso(const struct mmap_record *mapping)
{
    struct iovec copy = {xmalloc(MIN(mapping->size, MIB)), MIN(mapping->size, MIB)};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
    struct iovec original = {(void *)(uintptr_t)mapping->start, copy.iov_len};
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (process_vm_readv(mapping->pid, &copy, 1, &original, 1, 0) != (ssize_t)copy.iov_len ||
        memcmp(copy.iov_base, ELFMAG, MIN(SELFMAG, copy.iov_len)) != 0 ||
        !write_all(fd, copy.iov_base, copy.iov_len))
        close_fd(&fd);
    free(copy.iov_base);
    return fd;
}

static int open_mapped(const struct mmap_record *mapping)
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

static bool is_code_from_file(const struct mmap_record *mapping)
{
    return mapping->pid > 0 && mapping->protection & PROT_EXEC && path_names_file(mapping->path);
}

static bool is_also_here(int fd, const char *path)
{
    struct stat held;
    struct stat here;
    return fstat(fd, &held) == 0 && stat(path, &here) == 0 && held.st_dev == here.st_dev &&
           held.st_ino == here.st_ino;
}

static void hold(struct mapped_files *held, const struct mmap_record *mapping,
                 struct file_identity file, int (*open_file)(const struct mmap_record *))
{
    if (get(held, mapping->path, file).is_open)
        return;
    int fd = open_file(mapping);
    if (fd >= 0 && !can_afford_descriptor(fd))
        close_fd(&fd);
    if (fd < 0)
        return;
    /* A container's own file may have its debug file there, which is sought at any later time. */
    int root = !path_names_file(mapping->path) || is_also_here(fd, mapping->path)
                   ? -1
                   : process_table_keep_root(&held->processes, mapping->pid);
    struct mapped_file *entry = lock_entry(held, mapping->path, file);
    if (entry->is_open)
        close(fd);
    else
        *entry = (struct mapped_file){.fd = fd, .root = root, .is_open = true};
    pthread_mutex_unlock(&held->lock);
}

void mapped_files_add(struct mapped_files *held, const struct mmap_record *mapping)
{
    if (mapping->pid > 0 && is_generated_code(mapping))
        process_table_get(&held->processes, mapping->pid);
    if (is_32_bit_vdso(mapping))
        hold(held, mapping, VDSO_32_BIT, copy_vdso);
    if (!is_code_from_file(mapping))
        return;
    /* A runtime maps its jitdump file only to make it known. */
    int dump = jit_dump_pid(mapping->path) ? open_mapped(mapping) : -1;
    if (dump >= 0 && can_afford_descriptor(dump))
        process_table_set_dump(&held->processes, mapping->pid, dump);
    else if (dump >= 0)
        close(dump);
    else
        hold(held, mapping, mapping->file, open_mapped);
}

void mapped_files_identify(struct mapped_files *held, struct mmap_record *mapping)
{
    if (!is_code_from_file(mapping) || mapping->file.build_id.size)
        return;
    struct mapped_file entry = get(held, mapping->path, mapping->file);
    struct stat status;
    if (!entry.is_open || fstat(entry.fd, &status) < 0)
        return;
    if (status.st_ctim.tv_sec != entry.identified_at.tv_sec ||
        status.st_ctim.tv_nsec != entry.identified_at.tv_nsec) {
        struct elf_file *file = elf_file_open(entry.fd);
        entry.build_id = file ? file->build_id : (struct build_id){0};
        entry.identified_at = status.st_ctim;
        elf_file_close(file);
        put(held, mapping->path, mapping->file, entry);
    }
    if (!entry.build_id.size)
        return;
    mapping->file = (struct file_identity){.build_id = entry.build_id};
    struct mapped_file *alias = lock_entry(held, mapping->path, mapping->file);
    if (!alias->is_open)
        *alias = (struct mapped_file){
            .fd = entry.fd, .root = entry.root, .is_open = true, .is_alias = true};
    pthread_mutex_unlock(&held->lock);
}

int mapped_files_find(void *context, const struct binary_key *key)
{
    struct mapped_file entry = get(context, key->path, key->file);
    return entry.is_open ? entry.fd : -1;
}

int mapped_files_find_root(void *context, const struct binary_key *key)
{
    struct mapped_file entry = get(context, key->path, key->file);
    return entry.is_open ? entry.root : -1;
}

void mapped_files_free(struct mapped_files *held)
{
    process_table_free(&held->processes);
    vec_for_each (file, &held->files)
        if (file->is_open && !file->is_alias)
            close(file->fd);
    vec_free(&held->files);
    interner_free(&held->keys);
}
