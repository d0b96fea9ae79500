#include "symbols/name_cache.h"

#include "binaries/search.h"
#include "symbols/demangle.h"

struct cached_binary {
    struct map by_offset;
    uint64_t build; /* 0 until it is needed */
};

const struct names nameless = {.count = 1, .frames = &(const struct source_frame){0}};

const struct names *name_cache_get(const struct name_cache *cache, const struct binary *binary,
                                   uint64_t offset)
{
    return binary->id < cache->by_binary.count
               ? map_get(&cache->by_binary.items[binary->id].by_offset, offset).pointer
               : NULL;
}

static const char *keep_text(struct name_cache *cache, const char *text)
{
    return text ? intern_text(&cache->texts, text) : NULL;
}

static const struct definition *keep_definition(struct name_cache *cache,
                                                struct definition definition)
{
    definition.file = keep_text(cache, definition.file);
    definition.source_name = keep_text(cache, definition.source_name);
    definition.folded_with = keep_text(cache, definition.folded_with);
    return interned(&cache->definitions,
                    intern(&cache->definitions, &definition, sizeof definition));
}

static const char *keep_demangled(struct name_cache *cache, uint32_t mangled)
{
    const char **known = vec_slot(&cache->demangled, mangled);
    if (!*known) {
        char *plain = demangle(interned(&cache->texts, mangled));
        *known = keep_text(cache, plain) ?: interned(&cache->texts, mangled);
        free(plain);
    }
    return *known;
}

/* Without a build id, it is as good as the file's identity. */
static uint64_t build_of(const struct binaries *binaries, const struct binary *binary)
{
    struct build_id id = binary_build_id(binaries, binary);
    const struct file_identity *file = &binary->key.file;
    uint64_t words[] = {file->major, file->minor, file->inode, file->generation};
    return id.size ? hash_bytes(id.bytes, id.size) | BUILD_HAS_ID
                   : (hash_bytes(words, sizeof words) | 2) & ~BUILD_HAS_ID;
}

static bool is_generated(const struct binary *binary)
{
    return binary->key.kind == BINARY_JIT || binary->key.kind == BINARY_KERNEL_JIT;
}

/* `own` has what the cache adds to a definition. Its build is 0 for generated code, which needs
 * none. */
static struct source_frame keep_function(struct name_cache *cache, bool keeps_mangled,
                                         const struct source_frame *found, struct definition own)
{
    if (!found->function)
        return (struct source_frame){0};
    uint32_t id = intern_text_id(&cache->texts, found->function);
    const char *mangled = interned(&cache->texts, id);
    struct source_frame frame = {.function = keeps_mangled || !may_be_mangled(mangled)
                                                 ? mangled
                                                 : keep_demangled(cache, id)};
    if (!own.build)
        return frame;
    struct definition definition = found->definition ? *found->definition : (struct definition){0};
    definition.mangled = frame.function == mangled ? NULL : mangled;
    definition.start = definition.linkage == LINKAGE_LOCAL_SYMBOL ? own.start : 0;
    definition.build = own.build;
    frame.definition = keep_definition(cache, definition);
    return frame;
}

static const struct names *keep_names(struct name_cache *cache,
                                      const struct symbol_options *options, struct names found,
                                      struct definition own)
{
    if (found.count == 1 && !found.frames->function && !found.frames->file && !found.frames->line)
        return &nameless;
    struct source_frame *frames =
        arena_alloc(&cache->arena, (options->inlines ? found.count : 1) * sizeof *frames);
    struct names kept = {.distance = found.distance, .frames = frames};
    for (uint32_t i = 0; i < found.count; i++) {
        const struct source_frame *frame = &found.frames[i];
        if (i + 1 < found.count && (!options->inlines || !frame->function))
            continue;
        /* Without its inlined calls, a function still shows the line that ran. */
        const struct source_frame *place = options->inlines ? frame : found.frames;
        frames[kept.count] = keep_function(cache, options->keep_mangled, frame, own);
        frames[kept.count].file = keep_text(cache, place->file);
        frames[kept.count++].line = place->line;
    }
    return arena_copy(&cache->arena, &kept, sizeof kept);
}

const struct names *name_cache_put(struct name_cache *cache, const struct symbol_options *options,
                                   const struct binaries *binaries, const struct binary *binary,
                                   uint64_t offset, struct names found)
{
    struct cached_binary *cached = vec_slot(&cache->by_binary, binary->id);
    if (!cached->build && !is_generated(binary))
        cached->build = build_of(binaries, binary);
    const struct names *names =
        keep_names(cache, options, found,
                   (struct definition){.start = offset - found.distance - binary->key.base,
                                       .build = cached->build});
    map_put_pointer(&cached->by_offset, offset, names);
    return names;
}

const struct names *name_cache_adopt(struct name_cache *cache, const struct names *names)
{
    source_frame_vec frames = {0};
    u64_vec key = {0};
    vec_append(&frames, names->frames, names->count);
    vec_push(&key, names->distance);
    vec_for_each (frame, &frames) {
        frame->function = keep_text(cache, frame->function);
        frame->file = keep_text(cache, frame->file);
        if (frame->definition) {
            struct definition definition = *frame->definition;
            definition.mangled = keep_text(cache, definition.mangled);
            frame->definition = keep_definition(cache, definition);
        }
        uint64_t words[] = {(uintptr_t)frame->function, (uintptr_t)frame->file, frame->line,
                            (uintptr_t)frame->definition};
        vec_append(&key, words, COUNT_OF(words));
    }
    uint32_t id = intern(&cache->adopted_keys, key.items, key.count * sizeof *key.items);
    if (id == cache->adopted.count) {
        struct names *copy = arena_copy(&cache->arena, names, sizeof *names);
        copy->frames = arena_copy(&cache->arena, frames.items, frames.count * sizeof *frames.items);
        vec_push(&cache->adopted, copy);
    }
    vec_free(&key);
    vec_free(&frames);
    return cache->adopted.items[id];
}

void name_cache_free(struct name_cache *cache)
{
    vec_for_each (cached, &cache->by_binary)
        map_free(&cached->by_offset);
    vec_free(&cache->by_binary);
    interner_free(&cache->texts);
    interner_free(&cache->definitions);
    vec_free(&cache->demangled);
    interner_free(&cache->adopted_keys);
    vec_free(&cache->adopted);
    arena_free(&cache->arena);
}
