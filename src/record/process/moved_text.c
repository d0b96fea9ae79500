#include "record/process/moved_text.h"

#include "base/io.h"
#include "record/process/open_mapped.h"

#include <sys/mman.h>
#include <unistd.h>

/* A linker may leave as much between two segments as it aligns them to. */
#define GAP_LIMIT (4 * MIB)

static bool touches_page(const struct elf_segment *segment, uint64_t start, uint64_t page)
{
    return page >= (start & ~((uint64_t)getpagesize() - 1)) && page < start + segment->size;
}

/* Two segments can share a page of the file. The first is the one that follows the code. */
static const struct elf_segment *segment_of(const struct elf_file *file,
                                            const struct mmap_record *mapping)
{
    vec_for_each (segment, &file->segments)
        if (segment->is_executable == !!(mapping->protection & PROT_EXEC) &&
            touches_page(segment, segment->offset, mapping->offset))
            return segment;
    return NULL;
}

/* A neighbour that is still mapped tells where its file was loaded, and so what belongs here. */
static bool restore_from(struct mmap_record *mapping, struct mmap_record neighbour)
{
    neighbour.pid = mapping->pid;
    int fd = open_mapped(&neighbour);
    struct elf_file *file = fd < 0 ? NULL : elf_file_open_head(fd, 0);
    close_fd(&fd);
    const struct elf_segment *known = file ? segment_of(file, &neighbour) : NULL;
    bool is_restored = false;
    for (size_t i = 0; known && !is_restored && i < file->segments.count; i++) {
        const struct elf_segment *code = &file->segments.items[i];
        uint64_t address =
            mapping->start - neighbour.start + neighbour.offset - known->offset + known->address;
        is_restored = code->is_executable && touches_page(code, code->address, address);
        if (is_restored) {
            mapping->offset = address - code->address + code->offset;
            mapping->path = neighbour.path;
            mapping->file = neighbour.file;
        }
    }
    elf_file_close(file);
    return is_restored;
}

static bool is_anonymous_code(const struct mmap_record *mapping)
{
    return mapping->protection & PROT_EXEC && !path_names_file(mapping->path);
}

/* The nearest file on one side, beyond any other pieces that were moved. */
static const struct mmap_record *find_neighbour(const struct mmap_record *mapping,
                                                const mapping_vec *maps, bool is_below)
{
    uint64_t edge = is_below ? mapping->start : mapping->start + mapping->size;
    size_t rank = vec_rank(maps, start, edge - 1);
    for (size_t i = rank - is_below; i < maps->count; i = is_below ? i - 1 : i + 1) {
        const struct mmap_record *other = &maps->items[i];
        uint64_t end = other->start + other->size;
        if (is_below ? end + GAP_LIMIT < edge : other->start > edge + GAP_LIMIT)
            break;
        if (path_names_file(other->path))
            return other;
        if (!is_anonymous_code(other))
            break;
        edge = is_below ? other->start : end;
    }
    return NULL;
}

bool restore_moved_text(struct mmap_record *mapping, const mapping_vec *maps)
{
    if (!is_anonymous_code(mapping) || !is_generated_code(mapping))
        return false;
    const struct mmap_record *below = find_neighbour(mapping, maps, true);
    const struct mmap_record *above = find_neighbour(mapping, maps, false);
    return (below && restore_from(mapping, *below)) || (above && restore_from(mapping, *above));
}

struct mapping_key {
    uint64_t time, pid, start;
};

static struct mapping_key key_of(const struct mmap_record *mapping, uint64_t time)
{
    return (struct mapping_key){
        .time = time, .pid = (uint32_t)mapping->pid, .start = mapping->start};
}

/* No record says that a library was unloaded, so what was there before proves nothing. */
static bool inspect(struct moved_texts *moved, struct mmap_record mapping, uint64_t time)
{
    char *text = host_read(&(struct host){0}, "/proc/%d/maps", mapping.tid);
    mapping_vec maps = maps_parse(text);
    bool is_restored = restore_moved_text(&mapping, &maps);
    if (is_restored) {
        struct mapping_key key = key_of(&mapping, time);
        pthread_mutex_lock(&moved->lock);
        mapping.path = intern_text(&moved->paths, mapping.path);
        uint32_t id = intern(&moved->keys, &key, sizeof key);
        *vec_slot(&moved->restored, id) = mapping;
        pthread_mutex_unlock(&moved->lock);
    }
    vec_free(&maps);
    free(text);
    return is_restored;
}

void moved_texts_follow(struct moved_texts *moved, const struct record *record)
{
    const struct mmap_record *mapping = &record->body.mmap;
    moved->tasks.binaries = &moved->binaries;
    tasks_forget_ended(&moved->tasks, record->sample.time);
    if (record->header->type != PERF_RECORD_MMAP2 ||
        (mapping->protection & PROT_EXEC && !is_generated_code(mapping))) {
        tasks_apply(&moved->tasks, record);
        return;
    }
    const struct thread *thread = tasks_peek(&moved->tasks, mapping->tid);
    if (!thread || !is_anonymous_code(mapping) || !space_find(thread->space, mapping->start))
        return;
    /* A runtime may go on to change its memory there thousands of times. */
    if (!inspect(moved, *mapping, record->sample.time))
        space_map(thread->space,
                  (struct mapping){.start = mapping->start, .end = mapping->start + mapping->size});
}

void moved_texts_correct(struct moved_texts *moved, struct mmap_record *mapping, uint64_t time)
{
    struct mapping_key key = key_of(mapping, time);
    pthread_mutex_lock(&moved->lock);
    if (is_interned(&moved->keys, &key, sizeof key))
        *mapping = moved->restored.items[intern(&moved->keys, &key, sizeof key)];
    pthread_mutex_unlock(&moved->lock);
}

void moved_texts_free(struct moved_texts *moved)
{
    tasks_free(&moved->tasks);
    binaries_free(&moved->binaries);
    interner_free(&moved->keys);
    interner_free(&moved->paths);
    vec_free(&moved->restored);
}
