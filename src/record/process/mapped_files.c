#include "record/process/mapped_files.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "binaries/search.h"
#include "elf/mapped.h"
#include "host/namespaces.h"
#include "record/process/file_versions.h"
#include "record/process/open_mapped.h"
#include "symbols/jit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct mapped_file {
    int fd;
    int root; /* as process_table_keep_root() gives it */
    bool is_open, is_alias;
    uint32_t stamp; /* unless 0, the file must still have it */
    file_version_vec versions;

    /* The last answer, for which offset it was, and the file's time then. */
    struct mapped_elf content;
    uint64_t identified_offset;
    struct timespec identified_at;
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
    bool is_own = held->own_path && text_equal(mapping->path, held->own_path);
    int fd = is_own ? fcntl(held->own_file, F_DUPFD_CLOEXEC, 0) : open_file(mapping);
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

/* The kernel leaves a build id out also if it is not in memory, or before Linux 5.12. */
static void note_version(struct mapped_files *held, const struct mmap_record *mapping,
                         uint64_t time)
{
    struct mapped_file *entry = lock_entry(held, mapping->path, mapping->file);
    int fd = entry->is_open ? entry->fd : -1;
    struct file_version version =
        entry->versions.count ? vec_last(&entry->versions) : (struct file_version){0};
    pthread_mutex_unlock(&held->lock);
    struct file_use use = {.pid = mapping->pid};
    if (time)
        use.mapped_at = clock_ns(CLOCK_REALTIME) - (record_clock_ns(held->clock) - time);
    if (file_version_take(&version, fd, use, &held->copied_size)) {
        version.since = time;
        entry = lock_entry(held, mapping->path, mapping->file);
        vec_push(&entry->versions, version);
        pthread_mutex_unlock(&held->lock);
    }
    if (!version.is_elf) /* so the process may name its code, as for generated code */
        process_table_get(&held->processes, mapping->pid);
}

static void add(struct mapped_files *held, const struct mmap_record *mapping, uint64_t time)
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
    if (dump < 0 && !mapping->file.build_id.size && !is_generated_code(mapping))
        note_version(held, mapping, time);
}

void mapped_files_follow(struct mapped_files *held, const struct record *record)
{
    moved_texts_follow(&held->moved, record);
    if (record->header->type != PERF_RECORD_MMAP2)
        return;
    struct mmap_record mapping = record->body.mmap;
    moved_texts_correct(&held->moved, &mapping, record->sample.time);
    add(held, &mapping, record->sample.time);
}

static struct mapped_elf content_of(struct mapped_files *held, const struct mmap_record *mapping,
                                    struct mapped_file entry)
{
    /* A runtime may map thousands of pieces of one file in memory. */
    uint64_t offset = is_generated_code(mapping) ? 0 : mapping->offset;
    struct stat status;
    if (fstat(entry.fd, &status) < 0)
        return (struct mapped_elf){.is_elf = true};
    if (entry.identified_offset == offset &&
        ns_from_timespec(entry.identified_at) == ns_from_timespec(status.st_ctim))
        return entry.content;
    struct mapped_elf content = mapped_elf_find(entry.fd, offset);
    struct mapped_file *kept = lock_entry(held, mapping->path, mapping->file);
    kept->content = content;
    kept->identified_offset = offset;
    kept->identified_at = status.st_ctim;
    pthread_mutex_unlock(&held->lock);
    return content;
}

static bool names_its_code(struct mapped_files *held, pid_t pid, uint64_t time)
{
    struct live_process process = process_table_get_at(&held->processes, pid, time);
    int map = live_process_open_map(&process);
    bool has_names = map >= 0 || process.dump >= 0;
    close_fd(&map);
    return has_names;
}

static void rename_inner(struct mapped_files *held, struct mmap_record *mapping, uint64_t start)
{
    char *path = xasprintf(INNER_FILE_FORMAT, mapping->path, start);
    pthread_mutex_lock(&held->lock);
    mapping->path = intern_text(&held->paths, path);
    pthread_mutex_unlock(&held->lock);
    mapping->offset -= start;
    mapping->file.build_id = (struct build_id){0};
    free(path);
}

void mapped_files_identify(struct mapped_files *held, struct mmap_record *mapping, uint64_t time)
{
    moved_texts_correct(&held->moved, mapping, time);
    if (!is_code_from_file(mapping))
        return;
    struct mapped_file *locked = lock_entry(held, mapping->path, mapping->file);
    struct mapped_file entry = *locked;
    struct file_version version = file_versions_find(&locked->versions, time);
    pthread_mutex_unlock(&held->lock);
    if (!entry.is_open)
        return;

    entry.fd = version.copy >= 0 ? version.copy : entry.fd;
    struct mapped_elf content = content_of(held, mapping, entry);
    if (version.stamp && !version.is_elf && !content.is_elf &&
        names_its_code(held, mapping->pid, time)) {
        mapping->path = "//anon";
        mapping->file = (struct file_identity){0};
        return;
    }
    if (content.start)
        rename_inner(held, mapping, content.start);
    else if (mapping->file.build_id.size)
        return;
    /* Otherwise the id may be that of a later version. */
    bool is_intact = version.copy >= 0 || file_has_stamp(entry.fd, version.stamp);
    bool has_id = content.build_id.size && (is_intact || !version.lacks_build_id);
    if (has_id)
        mapping->file = (struct file_identity){.build_id = content.build_id};
    else
        mapping->file.generation |= (uint64_t)version.stamp << 32;
    struct mapped_file *alias = lock_entry(held, mapping->path, mapping->file);
    if (!alias->is_open)
        *alias = (struct mapped_file){.fd = entry.fd,
                                      .root = entry.root,
                                      .is_open = true,
                                      .is_alias = true,
                                      .stamp = has_id || version.copy >= 0 ? 0 : version.stamp};
    pthread_mutex_unlock(&held->lock);
}

int mapped_files_find(void *context, const struct binary_key *key)
{
    struct mapped_file entry = get(context, key->path, key->file);
    return entry.is_open && (!entry.stamp || file_has_stamp(entry.fd, entry.stamp)) ? entry.fd : -1;
}

int mapped_files_find_root(void *context, const struct binary_key *key)
{
    struct mapped_file entry = get(context, key->path, key->file);
    return entry.is_open ? entry.root : -1;
}

void mapped_files_free(struct mapped_files *held)
{
    process_table_free(&held->processes);
    moved_texts_free(&held->moved);
    vec_for_each (file, &held->files) {
        file_versions_free(&file->versions);
        if (file->is_open && !file->is_alias)
            close(file->fd);
    }
    interner_free(&held->paths);
    vec_free(&held->files);
    interner_free(&held->keys);
}
