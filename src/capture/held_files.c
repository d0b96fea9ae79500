#include "capture/held_files.h"

#include "base/io.h"
#include "tasks/tasks.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define SPARE_DESCRIPTORS 64

struct held_file {
    int fd;
    bool is_open, is_alias;
    struct build_id build_id;
    struct timespec identified_at; /* the file's time when that was read */
};

/* Locks the set, and returns an entry that is valid until it is unlocked. */
static struct held_file *lock_entry(struct held_files *held, const char *path,
                                    struct file_identity file)
{
    byte_vec key = {0};
    binary_key_pack(&key, &(struct binary_key){BINARY_FILE, path, file});
    pthread_mutex_lock(&held->lock);
    uint32_t id = intern(&held->keys, key.items, key.count);
    vec_free(&key);
    return vec_slot(&held->files, id);
}

static struct held_file get(struct held_files *held, const char *path, struct file_identity file)
{
    struct held_file entry = *lock_entry(held, path, file);
    pthread_mutex_unlock(&held->lock);
    return entry;
}

static void put(struct held_files *held, const char *path, struct file_identity file,
                struct held_file entry)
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
        fd = open_candidate(xasprintf("/proc/%d/exe", mapping->pid), file, !file->build_id.size);
    return fd;
}

/* Takes all the descriptors that the limit allows, but leaves some for other work. */
static bool can_afford(int fd)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur)
        return true;
    limit.rlim_cur = limit.rlim_max;
    return (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_max && setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

static bool is_code_from_file(const struct mmap_record *mapping)
{
    return mapping->pid > 0 && mapping->protection & PROT_EXEC && path_names_file(mapping->path);
}

void held_files_add(struct held_files *held, const struct mmap_record *mapping)
{
    if (!is_code_from_file(mapping) || get(held, mapping->path, mapping->file).is_open)
        return;
    int fd = open_mapped(mapping);
    if (fd >= 0 && !can_afford(fd))
        close_fd(&fd);
    if (fd < 0)
        return;
    struct held_file *entry = lock_entry(held, mapping->path, mapping->file);
    if (entry->is_open)
        close(fd);
    else
        *entry = (struct held_file){fd, .is_open = true};
    pthread_mutex_unlock(&held->lock);
}

void held_files_identify(struct held_files *held, struct mmap_record *mapping)
{
    if (!is_code_from_file(mapping) || mapping->file.build_id.size)
        return;
    struct held_file entry = get(held, mapping->path, mapping->file);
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
    mapping->file = (struct file_identity){entry.build_id};
    struct held_file *alias = lock_entry(held, mapping->path, mapping->file);
    if (!alias->is_open)
        *alias = (struct held_file){entry.fd, .is_open = true, .is_alias = true};
    pthread_mutex_unlock(&held->lock);
}

int held_files_find(void *context, const struct binary_key *key)
{
    struct held_file entry = get(context, key->path, key->file);
    return entry.is_open ? entry.fd : -1;
}

void held_files_free(struct held_files *held)
{
    vec_for_each (file, &held->files)
        if (file->is_open && !file->is_alias)
            close(file->fd);
    vec_free(&held->files);
    interner_free(&held->keys);
}
