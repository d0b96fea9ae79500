/* Where names come from: perf maps, jitdump files, debug information, and the tables that a
 * recording carries. */
#include "base/escape.h"
#include "base/io.h"
#include "dwarf/source.h"
#include "fuzz.h"
#include "perfdata/metadata.h"
#include "symbols/display_names.h"
#include "symbols/embedded.h"
#include "symbols/jit.h"
#include "symbols/name_cache.h"
#include "symbols/qualifiers.h"
#include "symbols/short_names.h"

#include <unistd.h>
#include <zstd.h>

static void read_generated(struct jit_table *table, int fd, bool is_final)
{
    jit_read_map(table, fd, is_final);
    jit_read_dump(table, fd);
}

static void require_same_name_if_chosen(int fd, uint64_t address)
{
    struct jit_table whole = {0};
    struct jit_table part = {.only = &(u64_vec){.items = &address, .count = 1}};
    jit_read_map(&whole, fd, true);
    jit_read_map(&part, fd, true);
    const struct jit_function *expected = jit_find(&whole, address, 0);
    const struct jit_function *found = jit_find(&part, address, 0);
    require(expected ? found && strcmp(found->name, expected->name) == 0 : !found);
    jit_table_free(&whole);
    jit_table_free(&part);
}

/* The file grows while it is read: two bytes say how much is there at first. Then come an address
 * and a time to look up. */
void fuzz_jit(struct cursor input)
{
    size_t early = cursor_u16(&input);
    uint64_t address = cursor_u64(&input);
    uint64_t time = cursor_u64(&input);
    struct jit_table table = {0};
    int fd = fuzz_file_holding((struct bytes){input.next, MIN(early, input.left)});
    read_generated(&table, fd, false);
    require(pwrite_all(fd, input.next, input.left, 0));
    read_generated(&table, fd, true);

    const struct jit_function *found = jit_find(&table, address, time);
    require(!found || (found->start <= address && address < found->end && strlen(found->name)));
    require_same_name_if_chosen(fd, address);
    jit_table_free(&table);
    close(fd);
}

static struct bytes compress(struct cursor input, struct arena *arena)
{
    static ZSTD_CCtx *context;
    context = context ?: ZSTD_createCCtx();
    size_t room = ZSTD_compressBound(input.left);
    uint8_t *packed = arena_alloc(arena, room);
    return (struct bytes){packed,
                          ZSTD_compressCCtx(context, packed, room, input.next, input.left, -1)};
}

static void require_sound_names(const struct names *names)
{
    require(names->count);
    for (const struct source_frame *frame = names->frames; frame < names->frames + names->count;
         frame++)
        require(strlen(frame->function ?: "") + strlen(frame->file ?: "") < UINT32_MAX);
}

/* As `diff` would, with each place in either input by its offset. */
static void require_display_names(const struct embedded_names *embedded, struct binaries *binaries)
{
    struct name_cache cache = {0};
    struct display_names all = {.inputs = COMPARED_INPUTS};
    for (size_t id = 0; id < embedded->by_binary.count; id++) {
        const struct binary *binary = binaries->all.items[id];
        map_for_each (place, &embedded->by_binary.items[id]) {
            const struct source_frame *function = names_outer(
                name_cache_put(&cache, &(struct symbol_options){.everyday_names = true}, binaries,
                               binary, place->key, *(struct names *)place->value.pointer));
            if (!function->function)
                continue;
            struct function_key key = function_key(function, binary);
            key.input = place->key % 2;
            display_names_add(&all, key);
            require(function_is_called(function, function->function));
        }
    }
    display_names_settle(&all);
    struct short_names fitted = {0};
    for (uint32_t i = 0; i < all.entries.count; i++)
        short_names_add(&fitted, display_name(&all, i).unique);
    for (uint32_t i = 0; i < all.entries.count; i++) {
        require(strlen(display_name(&all, i).in_binary) < UINT32_MAX);
        require(name_width(short_name(&fitted, display_name(&all, i).unique, 12)) <= 12);
    }
    short_names_free(&fitted);
    display_names_free(&all);
    name_cache_free(&cache);
}

/* The first byte says whether the table comes as stored or is yet to be compressed, and its
 * version. */
void fuzz_embedded(struct cursor input)
{
    struct metadata metadata = {0};
    uint8_t choices = cursor_u8(&input);
    vec_push(&metadata.name_tables,
             (struct stored_names){.bytes = choices & 1 ? (struct bytes){input.next, input.left}
                                                        : compress(input, &metadata.arena),
                                   .version = choices & 2 ? 2 : 1});
    struct binaries binaries = {.sources.metadata = &metadata};
    struct embedded_names embedded = {0};
    embedded_find(&embedded, &binaries,
                  binaries_get(&binaries, &(struct binary_key){BINARY_FILE, "/program"}), 0);
    vec_for_each (places, &embedded.by_binary)
        map_for_each (place, places)
            require_sound_names(place->value.pointer);
    require_display_names(&embedded, &binaries);
    embedded_free(&embedded);
    binaries_free(&binaries);
    metadata_free(&metadata);
}

static struct elf_file *open_next_elf_file(struct cursor input)
{
    cursor_take(&input, SELFMAG);
    const uint8_t *start = input.left ? memmem(input.next, input.left, ELFMAG, SELFMAG) : NULL;
    size_t size = start ? input.left - (size_t)(start - input.next) : 0;
    return start ? elf_file_adopt(xmemdup(start, size), size) : NULL;
}

/* An ELF file, which also serves as the one that dwz shares. Its code is around its entry. Its
 * package of split units may follow. */
void fuzz_debug_information(struct cursor input)
{
    struct elf_file *file = elf_file_adopt(xmemdup(input.next, input.left), input.left);
    struct source_index *index = file ? source_index_open(file, file) : NULL;
    struct elf_file *package = open_next_elf_file(input);
    if (index)
        source_index_locate_splits(index, package, NULL);
    u64_vec addresses = {0};
    for (uint64_t step = 0; index && step < 24; step++)
        vec_push(&addresses, file->header.e_entry - 256 + step * 13);
    if (index && input.left % 2)
        source_index_expect(index, &addresses);
    source_frame_vec frames = {0};
    vec_for_each (address, &addresses) {
        frames.count = 0;
        source_index_find(index, *address, true, &frames);
        if (frames.count)
            require_sound_names(&(struct names){.frames = frames.items, .count = frames.count});
        require(strlen(source_index_build_folder(index, *address) ?: "") < UINT32_MAX);
    }
    vec_free(&frames);
    vec_free(&addresses);
    source_index_close(index);
    elf_file_close(package);
    elf_file_close(file);
}
