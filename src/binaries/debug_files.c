#include "binaries/debug_files.h"

#include "base/text.h"
#include "binaries/search.h"
#include "dwarf/section.h"

#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"
/* A debug link can name any file, and checking it means reading all of it. */
#define CHECKSUM_SIZE_LIMIT (4096 * (uint64_t)MIB)

struct search {
    struct binaries *binaries;
    struct binary *binary;
    const char *roots[2]; /* to put before each path; a container's comes first */
    size_t root_count;
    const char *found_at;
};

static struct search start_search(struct binaries *binaries, struct binary *binary)
{
    const struct binary_sources *sources = &binaries->sources;
    struct search search = {.binaries = binaries, .binary = binary};
    int root = sources->process_root ? sources->process_root(sources->context, &binary->key) : -1;
    if (root >= 0)
        search.roots[search.root_count++] =
            arena_printf(&binaries->arena, "/proc/self/fd/%d", root);
    search.roots[search.root_count++] = sources->symfs ?: "";
    return search;
}

/* Names the file into which dwz has moved what several others share. */
struct supplement_link {
    const char *name; /* NULL if there is no link */
    struct build_id id;
    bool is_to_itself;
};

/* DWARF 5's form, which the supplementary file has too. Its checksum serves as a build id. */
static struct supplement_link read_debug_sup(const struct elf_file *file, struct arena *arena)
{
    struct debug_section section = debug_section_open(file, "sup");
    struct cursor content = debug_section_at(&section, sizeof(uint16_t)); /* past the version */
    struct supplement_link link = {.is_to_itself = cursor_u8(&content)};
    const char *name = cursor_text(&content);
    struct bytes checksum = cursor_bytes(&content, cursor_varint(&content));
    if (!content.failed)
        link.name = arena_strdup(arena, name);
    if (checksum.size)
        link.id = build_id_from(checksum.data, checksum.size);
    debug_section_close(&section);
    return link;
}

static bool has_id(struct search *search, const struct elf_file *file, const struct build_id *id)
{
    if (!id->size || build_id_equal(&file->build_id, id))
        return true;
    struct supplement_link link = read_debug_sup(file, &search->binaries->arena);
    return link.is_to_itself && build_id_equal(&link.id, id);
}

/* Frees the path, which may be NULL. */
static struct elf_file *try_path(struct search *search, char *path, const struct build_id *id)
{
    struct elf_file *file = path ? open_built_as(xstrdup(path), &(struct build_id){0}) : NULL;
    if (file && !has_id(search, file, id)) {
        elf_file_close(file);
        file = NULL;
    }
    if (file)
        search->found_at = arena_strdup(&search->binaries->arena, path);
    free(path);
    return file;
}

static struct elf_file *find_installed(struct search *search, const struct build_id *id)
{
    struct build_id_text text = build_id_text(id);
    struct elf_file *file = NULL;
    for (size_t i = 0; id->size && !file && i < search->root_count; i++)
        file = try_path(search,
                        xasprintf("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", search->roots[i],
                                  text.text, text.text + 2),
                        id);
    return file || !id->size ? file : try_path(search, build_id_cache_path(id, "debug"), id);
}

static struct elf_file *download(struct search *search, const struct build_id *id)
{
    return try_path(
        search, binaries_download(search->binaries, DEBUGINFOD_DEBUG_FILE, id, search->binary), id);
}

static bool has_checksum(const struct elf_file *file, uint32_t checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && size <= CHECKSUM_SIZE_LIMIT &&
           crc32_z(0, (const uint8_t *)bytes, size) == checksum;
}

static struct cursor read_section(const struct elf_file *file, const char *name)
{
    struct section section = elf_file_section(file, name);
    struct bytes content = section_bytes(&section);
    return cursor_over(content.data, content.size);
}

static int folder_length(const char *path)
{
    return (int)(base_name(path) - path);
}

static struct elf_file *follow_debug_link(struct search *search, const char *root)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    const struct binary *binary = search->binary;
    struct cursor link = read_section(binary->file, ".gnu_debuglink");
    const char *name = cursor_text(&link);
    cursor_take(&link, link.left % 4);
    uint32_t checksum = cursor_u32(&link);

    const struct build_id *id = &binary->file->build_id;
    for (size_t i = 0; i < COUNT_OF(places) && !link.failed; i++) {
        if (i == 0 && text_equal(name, binary->name))
            continue;
        struct elf_file *file =
            try_path(search,
                     xasprintf("%s%s%.*s%s%s", root, places[i][0], folder_length(binary->path),
                               binary->path, places[i][1], name),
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

    struct search search = start_search(binaries, binary);
    const struct build_id *id = &binary->file->build_id;
    struct elf_file *file = find_installed(&search, id);
    for (size_t i = 0; !file && i < search.root_count; i++)
        file = follow_debug_link(&search, search.roots[i]);
    binary->debug_file = file ?: download(&search, id);
    binary->debug_path = search.found_at;
    return binary->debug_file;
}

/* A relative name starts from where the file really is, not from a link to it. */
static char *beside(const char *path, const char *name)
{
    char *real = starts_with(path, "/proc/") ? NULL : realpath(path, NULL);
    char *joined = xasprintf("%.*s%s", folder_length(real ?: path), real ?: path, name);
    free(real);
    return joined;
}

static struct supplement_link read_supplement_link(const struct elf_file *file, struct arena *arena)
{
    struct cursor content = read_section(file, ".gnu_debugaltlink");
    const char *name = cursor_text(&content);
    if (!content.left)
        return read_debug_sup(file, arena);
    return (struct supplement_link){.name = name, .id = build_id_from(content.next, content.left)};
}

bool binary_find_shared_debug_file(struct binaries *binaries, struct binary *binary,
                                   const struct elf_file *file)
{
    struct supplement_link link = read_supplement_link(file, &binaries->arena);
    if (!link.name || binary->shared_debug_file)
        return true;
    const char *name = link.name;
    struct build_id id = link.id;
    struct search search = start_search(binaries, binary);
    struct elf_file *shared = find_installed(&search, &id);
    for (size_t i = 0; !shared && i < search.root_count; i++) {
        char *path = xasprintf("%s%s", search.roots[i], *name == '/' ? name : binary->path);
        const char *origin = file == binary->debug_file ? binary->debug_path : path;
        shared = try_path(&search, *name == '/' ? xstrdup(path) : beside(origin, name), &id);
        free(path);
    }
    binary->shared_debug_file = shared ?: download(&search, &id);
    return binary->shared_debug_file;
}

/* Each unit in a package is checked by its own id, so any package may be tried. */
static struct elf_file *open_package(struct binaries *binaries, struct binary *binary)
{
    static const struct build_id any;
    struct search search = start_search(binaries, binary);
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < search.root_count; i++) {
        const char *root = search.roots[i];
        file = open_built_as(xasprintf("%s%s.dwp", root, binary->path), &any)
                   ?: open_built_as(xasprintf("%s" DEBUG_FOLDER "%s.dwp", root, binary->path), &any)
                   ?: open_built_as(xasprintf("%s" DEBUG_FOLDER "/%s.dwp", root, binary->name), &any);
    }
    const char *debug_path = binary->debug_path;
    if (file || !debug_path)
        return file;
    return open_built_as(xasprintf("%s.dwp", debug_path), &any)
               ?: open_built_as(
                      xasprintf("%.*s%s.dwp", folder_length(debug_path), debug_path, binary->name),
                      &any);
}

struct elf_file *binary_find_package(struct binaries *binaries, struct binary *binary)
{
    binary->package = binary->package ?: open_package(binaries, binary);
    return binary->package;
}

const char *binary_folder(struct binaries *binaries, struct binary *binary)
{
    return arena_printf(&binaries->arena, "%s%.*s", start_search(binaries, binary).roots[0],
                        folder_length(binary->path), binary->path);
}
