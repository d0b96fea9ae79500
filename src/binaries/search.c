#include "binaries/search.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/output.h"
#include "base/text.h"
#include "host/kernel.h"
#include "perfdata/feature.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

static struct build_id listed_build_id(const struct binaries *binaries, const char *path)
{
    const struct metadata *metadata = binaries->sources.metadata;
    return metadata ? metadata_build_id(metadata, path) : (struct build_id){0};
}

struct build_id binary_build_id(const struct binaries *binaries, const struct binary *binary)
{
    return binary->key.file.build_id.size ? binary->key.file.build_id
                                          : listed_build_id(binaries, binary->path);
}

static bool from_this_host(const struct metadata *metadata)
{
    struct utsname system;
    if (!metadata || uname(&system) < 0)
        return true;
    return text_equal(feature_text(metadata, FEATURE_OS_RELEASE), system.release) &&
           text_equal(feature_text(metadata, FEATURE_HOSTNAME), system.nodename);
}

bool binaries_from_this_kernel(const struct binaries *binaries)
{
    struct build_id recorded = listed_build_id(binaries, KERNEL_PATH);
    vec_for_each (binary, &binaries->all)
        if ((*binary)->key.kind == BINARY_KERNEL && binary_build_id(binaries, *binary).size)
            recorded = binary_build_id(binaries, *binary);
    struct build_id running = kernel_build_id(&(struct host){0});
    return recorded.size && running.size ? build_id_equal(&recorded, &running)
                                         : from_this_host(binaries->sources.metadata);
}

char *build_id_cache_path(const struct build_id *id, const char *file)
{
    struct build_id_text text = build_id_text(id);
    return xasprintf("%s/.debug/.build-id/%.2s/%s/%s", secure_getenv("HOME") ?: "", text.text,
                     text.text + MIN(id->size, 1) * 2, file);
}

/* Returns 0 for the path of a whole file. */
static uint64_t inner_offset(const char *path)
{
    const char *mark = strrchr(path, '!');
    uint64_t offset;
    return mark && starts_with(mark, "!0x") && parse_u64(mark + 1, &offset) ? offset : 0;
}

struct elf_file *open_elf_of(const char *path, int fd)
{
    uint64_t offset = inner_offset(path);
    return (offset ? elf_file_open_at(fd, offset) : NULL) ?: elf_file_open(fd);
}

/* Recordings hold it, so it must stay as it is. */
uint32_t file_stamp(const struct stat *status)
{
    uint64_t sum = ns_from_timespec(status->st_mtim) + (uint64_t)status->st_size * 1000003;
    return (uint32_t)(sum % UINT32_MAX) + 1;
}

/* Without a build id, only the file system can tell. Devices and inodes mean nothing on another
 * machine, nor across an overlay, so they can only speak against a file. */
static bool was_replaced(const struct binaries *binaries, const struct file_identity *recorded,
                         int fd)
{
    const struct metadata *metadata = binaries->sources.metadata;
    struct stat status;
    if (!recorded->inode || binaries->sources.symfs || fstat(fd, &status) < 0 ||
        !from_this_host(metadata))
        return false;
    if (recorded->generation >> 32 && recorded->generation >> 32 != file_stamp(&status))
        return true;
    if (status.st_dev != makedev(recorded->major, recorded->minor))
        return false;
    long generation = 0;
    if ((uint32_t)recorded->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
        (uint32_t)generation != (uint32_t)recorded->generation)
        return true;
    return status.st_ino != recorded->inode ||
           (metadata && metadata->modified && status.st_mtime > metadata->modified);
}

static struct elf_file *keep_if_built_as(struct elf_file *file, const struct build_id *id)
{
    if (!file || !id->size || build_id_equal(&file->build_id, id))
        return file;
    elf_file_close(file);
    return NULL;
}

struct elf_file *open_built_as(char *path, const struct build_id *id)
{
    int fd = path ? open_regular_file(path) : -1;
    struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd);
    close_fd(&fd);
    free(path);
    return keep_if_built_as(file, id);
}

char *binaries_download(struct binaries *binaries, enum debuginfod_kind kind,
                        const struct build_id *id, const struct binary *binary)
{
    const struct notes *notes = binaries->sources.downloads;
    return notes ? debuginfod_fetch(&binaries->debuginfod, kind, id, binary->name, notes) : NULL;
}

static struct elf_file *open_held(const struct binaries *binaries, struct binary *binary,
                                  const struct build_id *id)
{
    const struct binary_sources *sources = &binaries->sources;
    int held = sources->mapped_file ? sources->mapped_file(sources->context, &binary->key) : -1;
    struct stat status;
    if (held < 0 || fstat(held, &status) < 0)
        return NULL;
    struct elf_file *file = keep_if_built_as(open_elf_of(binary->path, held), id);
    binary->held = file ? held + 1 : 0;
    binary->written = status.st_mtim;
    return file;
}

/* Once its program has ended, a file can be overwritten in place. Its mapping then shows other
 * code, or faults. */
static bool was_overwritten(struct binary *binary)
{
    struct stat status;
    if (!binary->held || fstat(binary->held - 1, &status) < 0 ||
        (status.st_mtim.tv_sec == binary->written.tv_sec &&
         status.st_mtim.tv_nsec == binary->written.tv_nsec))
        return false;
    binary->written = status.st_mtim;
    size_t size = 0;
    elf_rawfile(binary->file->elf, &size);
    struct elf_file *now =
        keep_if_built_as(open_elf_of(binary->path, binary->held - 1), &binary->file->build_id);
    bool is_same =
        now && now->build_id.size && (size_t)status.st_size == inner_offset(binary->path) + size;
    elf_file_close(now);
    return !is_same;
}

static struct elf_file *open_at_recorded_path(const struct binaries *binaries,
                                              struct binary *binary, const struct build_id *id)
{
    const struct binary_sources *sources = &binaries->sources;
    struct elf_file *file = NULL;
    char *path = xasprintf("%s%s", sources->symfs ?: "", binary->path);
    int fd = open_regular_file(path);
    if (fd < 0 && inner_offset(path)) {
        *strrchr(path, '!') = 0;
        fd = open_regular_file(path);
    }
    free(path);
    if (fd < 0)
        return NULL;
    binary->problem = BINARY_CHANGED;
    if (id->size || !was_replaced(binaries, &binary->key.file, fd))
        file = keep_if_built_as(open_elf_of(binary->path, fd), id);
    close_fd(&fd);
    return file;
}

static struct elf_file *open_own_vdso(const struct binaries *binaries, const struct build_id *id)
{
    struct bytes image = own_vdso();
    if (!image.size || (!id->size && !binaries_from_this_kernel(binaries)))
        return NULL;
    return keep_if_built_as(elf_file_adopt(xmemdup(image.data, image.size), image.size), id);
}

static struct elf_file *seek_vdso(struct binaries *binaries, const struct binary *binary,
                                  const struct build_id *id)
{
    struct elf_file *file = open_own_vdso(binaries, id);
    if (!file && id->size)
        file = open_built_as(build_id_cache_path(id, "vdso"), id);
    bool is_32_bit = binary->key.file.inode == VDSO_32_BIT.inode;
    if (!file || !is_32_bit || file->header.e_ident[EI_CLASS] == ELFCLASS32)
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *seek_file(struct binaries *binaries, struct binary *binary)
{
    struct build_id id = binary_build_id(binaries, binary);
    bool is_copy = binary->key.kind == BINARY_VDSO; /* the listed id is that of the usual one */
    struct elf_file *file = open_held(binaries, binary, is_copy ? &(struct build_id){0} : &id);
    if (file || binary->key.kind == BINARY_VDSO)
        return file ?: seek_vdso(binaries, binary, &id);
    file = open_at_recorded_path(binaries, binary, &id);
    if (file || !id.size)
        return file;
    return open_built_as(build_id_cache_path(&id, "elf"), &id)
               ?: open_built_as(binaries_download(binaries, DEBUGINFOD_BINARY, &id, binary), &id);
}

struct elf_file *binary_file(struct binaries *binaries, struct binary *binary)
{
    if (binary->key.kind != BINARY_FILE && binary->key.kind != BINARY_VDSO)
        return binary->file;
    if (!binary->sought_file) {
        binary->sought_file = true;
        binary->problem = BINARY_MISSING;
        binary->file = seek_file(binaries, binary);
        if (binary->file)
            binary->problem = BINARY_FINE;
    } else if (!binary->problem && was_overwritten(binary)) {
        binary->problem = BINARY_CHANGED;
    }
    return binary->problem ? NULL : binary->file;
}

/* The needed binaries that have one problem. */
struct afflicted {
    size_t count;
    const char *first_paths[PROBLEMS_TO_LIST];
};

static void note_problem(const struct afflicted *afflicted, const char *format,
                         const struct notes *notes)
{
    struct output list = output_to_memory();
    size_t count = afflicted->count;
    for (size_t i = 0; i < MIN(count, PROBLEMS_TO_LIST); i++)
        put_format(&list, "%s%s", i ? ", " : "", afflicted->first_paths[i]);
    if (count > PROBLEMS_TO_LIST)
        put_format(&list, " and %zu more", count - PROBLEMS_TO_LIST);
    if (count)
        note(notes, format, output_text(&list));
    vec_free(&list.buffer);
}

char *binary_describe_missing_part(const struct binary *binary)
{
    return xasprintf("no inlined calls for code in %s: the %s of this build could not be found.",
                     binary->path, binary->missing_debug_part);
}

static void note_missing_parts(const struct binaries *binaries, const struct notes *notes)
{
    size_t count = 0;
    vec_for_each (binary, &binaries->all) {
        if (!(*binary)->is_needed || !(*binary)->missing_debug_part || count++ >= PROBLEMS_TO_LIST)
            continue;
        char *text = binary_describe_missing_part(*binary);
        note(notes, WARNING_PREFIX "%s", text);
        free(text);
    }
}

void binaries_note_problems(const struct binaries *binaries, const struct notes *notes)
{
    struct afflicted files[BINARY_HIDDEN + 1] = {0};
    struct afflicted kernels[BINARY_HIDDEN + 1] = {0};
    vec_for_each (each, &binaries->all) {
        const struct binary *binary = *each;
        struct afflicted *afflicted =
            &(binary_is_kernel(binary) ? kernels : files)[binary->problem];
        if (binary->is_needed && afflicted->count++ < PROBLEMS_TO_LIST)
            afflicted->first_paths[afflicted->count - 1] = binary->path;
    }
    note_problem(&files[BINARY_MISSING],
                 "warning: no names for code in %s: not found or not readable. "
                 "--symfs FOLDER reads copies from there.",
                 notes);
    note_problem(&files[BINARY_CHANGED],
                 "warning: no names for code in %s: changed since the recording, so it does not "
                 "match. Record again, or give the old build with --symfs FOLDER.",
                 notes);
    note_problem(&kernels[BINARY_MISSING],
                 "warning: no names for code in %s: not the kernel that runs here. "
                 "Give its symbols with --kallsyms or --vmlinux.",
                 notes);
    note_problem(
        &kernels[BINARY_CHANGED],
        "warning: no names for code in %s: the file given with --vmlinux is another build.", notes);
    note_problem(&kernels[BINARY_HIDDEN],
                 "warning: no names for code in %s: /proc/kallsyms hides its addresses from this "
                 "user. Run as root, or give a copy with --kallsyms.",
                 notes);
    note_missing_parts(binaries, notes);
}
