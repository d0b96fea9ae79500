#include "annotate/relocate.h"

#include "base/text.h"
#include "binaries/search.h"

/* Loading moves code by a multiple of this. */
#define SMALLEST_PAGE (4 * KIB)

static bool is_at(const struct sampled_function *function, struct symbols *symbols, uint64_t offset)
{
    struct function_extent extent = symbols_extent(symbols, function->binary, offset);
    if (!extent.file || extent.start != extent.place)
        return false;
    vec_for_each (hit, &function->hits)
        if (hit->names->distance >= extent.end - extent.start ||
            (hit->offset - hit->names->distance - offset) % SMALLEST_PAGE)
            return false;
    const char *name = names_outer(symbols_find(symbols, function->binary, offset))->function;
    return name && text_equal(name, names_outer(function->hits.items->names)->function);
}

static bool find_start(const struct sampled_function *function, const struct elf_file *file,
                       struct symbols *symbols, uint64_t *start)
{
    uint64_t address = function->hits.items->offset - function->hits.items->names->distance;
    size_t file_size = 0;
    elf_rawfile(file->elf, &file_size);
    vec_for_each (segment, &file->segments) {
        uint64_t end = segment->is_executable ? MIN(segment->offset + segment->size, file_size) : 0;
        for (*start = segment->offset + (address - segment->offset) % SMALLEST_PAGE; *start < end;
             *start += SMALLEST_PAGE)
            if (is_at(function, symbols, *start))
                return true;
    }
    return false;
}

const struct sampled_function *relocate_function(const struct sampled_function *function,
                                                 struct binaries *binaries, struct symbols *symbols,
                                                 struct arena *arena)
{
    const struct elf_file *file =
        function->binary->key.kind == BINARY_FILE ? binary_file(binaries, function->binary) : NULL;
    uint64_t start;
    if (!file || !find_start(function, file, symbols, &start))
        return NULL;
    struct sampled_function *copy = arena_copy(arena, function, sizeof *function);
    copy->hits.items =
        arena_copy(arena, function->hits.items, function->hits.count * sizeof *copy->hits.items);
    vec_for_each (hit, &copy->hits)
        *hit =
            (struct sampled_offset){.offset = start + hit->names->distance, .weight = hit->weight};
    return copy;
}
