#include "binaries/search.h"

#include "base/io.h"
#include "base/output.h"
#include "base/text.h"
#include "host/kernel.h"
#include "perfdata/feature.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define PROBLEMS_TO_LIST 4

static struct build_id listed_build_id(const struct metadata *metadata, const char *path)
{
    if (metadata)
        vec_for_each (listed, &metadata->binaries)
            if (text_equal(listed->path, path))
                return listed->build_id;
    return (struct build_id){0};
}

struct build_id binary_build_id(const struct binaries *binaries, const struct binary *binary)
{
    return binary->key.file.build_id.size
               ? binary->key.file.build_id
               : listed_build_id(binaries->sources.metadata, binary->path);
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
    struct build_id recorded = listed_build_id(binaries->sources.metadata, KERNEL_PATH);
    vec_for_each (binary, &binaries->all)
        if ((*binary)->key.kind == BINARY_KERNEL && (*binary)->key.file.build_id.size)
            recorded = (*binary)->key.file.build_id;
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

/* Without a build id, only the file system can tell. Devices and inodes mean nothing on another
 * machine, nor across an overlay, so they can only speak against a file. */
static bool was_replaced(const struct binaries *binaries, const struct file_identity *recorded,
                         int fd)
{
    const struct metadata *metadata = binaries->sources.metadata;
    struct stat status;
    if (!recorded->inode || binaries->sources.symfs || fstat(fd, &status) < 0 ||
        status.st_dev != makedev(recorded->major, recorded->minor) || !from_this_host(metadata))
        return false;
    long generation = 0;
    if (recorded->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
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

/* Frees the path. */
static struct elf_file *open_built_as(char *path, const struct build_id *id)
{
    int fd = open_regular_file(path);
    struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd);
    close_fd(&fd);
    free(path);
    return keep_if_built_as(file, id);
}

static struct elf_file *open_at_recorded_path(const struct binaries *binaries,
                                              struct binary *binary, const struct build_id *id)
{
    const struct binary_sources *sources = &binaries->sources;
    int held = sources->held_file ? sources->held_file(sources->context, &binary->key) : -1;
    struct elf_file *file = held < 0 ? NULL : keep_if_built_as(elf_file_open(held), id);
    if (file)
        return file;

    char *path = xasprintf("%s%s", sources->symfs ?: "", binary->path);
    int fd = open_regular_file(path);
    free(path);
    if (fd < 0)
        return NULL;
    binary->problem = BINARY_CHANGED;
    if (id->size || !was_replaced(binaries, &binary->key.file, fd))
        file = keep_if_built_as(elf_file_open(fd), id);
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

struct elf_file *binary_file(struct binaries *binaries, struct binary *binary)
{
    bool is_vdso = binary->key.kind == BINARY_VDSO;
    if (binary->sought_file || (binary->key.kind != BINARY_FILE && !is_vdso))
        return binary->file;
    binary->sought_file = true;
    binary->problem = BINARY_MISSING;

    struct build_id id = binary_build_id(binaries, binary);
    binary->file =
        is_vdso ? open_own_vdso(binaries, &id) : open_at_recorded_path(binaries, binary, &id);
    if (!binary->file && id.size)
        binary->file = open_built_as(build_id_cache_path(&id, is_vdso ? "vdso" : "elf"), &id);
    if (binary->file)
        binary->problem = BINARY_FINE;
    return binary->file;
}

static bool has_checksum(const struct elf_file *file, uint32_t checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && crc32_z(0, (const uint8_t *)bytes, size) == checksum;
}

static struct elf_file *follow_debug_link(const char *root, const struct binary *binary)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    struct section section = elf_file_section(binary->file, ".gnu_debuglink");
    struct bytes link = section_bytes(&section);
    struct cursor cursor = cursor_over(link.data, link.size);
    const char *name = cursor_text(&cursor);
    cursor_take(&cursor, cursor.left % 4);
    uint32_t checksum = cursor_u32(&cursor);

    int folder_length = (int)(base_name(binary->path) - binary->path);
    const struct build_id *id = &binary->file->build_id;
    for (size_t i = 0; i < COUNT_OF(places) && !cursor.failed; i++) {
        if (i == 0 && text_equal(name, binary->name))
            continue;
        struct elf_file *file =
            open_built_as(xasprintf("%s%s%.*s%s%s", root, places[i][0], folder_length, binary->path,
                                    places[i][1], name),
                          id);
        if (file && (id->size || has_checksum(file, checksum)))
            return file;
        elf_file_close(file);
    }
    return NULL;
}

struct elf_file *binary_debug_file(struct binaries *binaries, struct binary *binary)
{
    if (binary->sought_debug_file || !binary_file(binaries, binary))
        return binary->debug_file;
    binary->sought_debug_file = true;

    const char *root = binaries->sources.symfs ?: "";
    const struct build_id *id = &binary->file->build_id;
    if (id->size) {
        struct build_id_text text = build_id_text(id);
        binary->debug_file = open_built_as(xasprintf("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
                                                     root, text.text, text.text + 2),
                                           id)
                                 ?: open_built_as(build_id_cache_path(id, "debug"), id);
    }
    if (!binary->debug_file)
        binary->debug_file = follow_debug_link(root, binary);
    return binary->debug_file;
}

static void note_problem(const struct binaries *binaries, enum binary_problem problem,
                         bool of_kernel, const char *format, const struct notes *notes)
{
    struct output list = output_to_memory();
    size_t count = 0;
    vec_for_each (binary, &binaries->all)
        if ((*binary)->problem == problem && binary_is_kernel(*binary) == of_kernel &&
            count++ < PROBLEMS_TO_LIST)
            put_format(&list, "%s%s", count > 1 ? ", " : "", (*binary)->path);
    if (count > PROBLEMS_TO_LIST)
        put_format(&list, " and %zu more", count - PROBLEMS_TO_LIST);
    if (count)
        note(notes, format, output_text(&list));
    vec_free(&list.buffer);
}

void binaries_note_problems(const struct binaries *binaries, const struct notes *notes)
{
    note_problem(binaries, BINARY_MISSING, false,
                 "warning: no names for code in %s: not found or not readable. "
                 "--symfs FOLDER reads copies from there.",
                 notes);
    note_problem(binaries, BINARY_CHANGED, false,
                 "warning: no names for code in %s: changed since the recording, so it does not "
                 "match. Record again, or give the old build with --symfs FOLDER.",
                 notes);
    note_problem(binaries, BINARY_MISSING, true,
                 "warning: no names for code in %s: not the kernel that runs here. "
                 "Give its symbols with --kallsyms or --vmlinux.",
                 notes);
    note_problem(
        binaries, BINARY_CHANGED, true,
        "warning: no names for code in %s: the file given with --vmlinux is another build.", notes);
    note_problem(binaries, BINARY_HIDDEN, true,
                 "warning: no names for code in %s: /proc/kallsyms hides its addresses from this "
                 "user. Run as root, or give a copy with --kallsyms.",
                 notes);
}
