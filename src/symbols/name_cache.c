#include "symbols/name_cache.h"

#include "binaries/search.h"
#include "symbols/demangle.h"
#include "symbols/everyday.h"

struct cached_binary {
    struct map by_offset;
    uint64_t build; /* 0 until it is needed */
};

struct cached_name {
    const char *name;
    bool is_libc;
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

static struct cached_name keep_spelling(struct name_cache *cache,
                                        const struct symbol_options *options, uint32_t id,
                                        bool may_be_libc)
{
    const char *mangled = interned(&cache->texts, id);
    if (options->keep_mangled || (!options->everyday_names && !may_be_mangled(mangled)))
        return (struct cached_name){.name = mangled};
    struct cached_name *known = vec_slot(&cache->spellings, 2 * (size_t)id + may_be_libc);
    if (!known->name) {
        char *plain = demangle(mangled);
        struct everyday_name everyday = options->everyday_names
                                            ? everyday_name(plain ?: mangled, may_be_libc)
                                            : (struct everyday_name){0};
        *known = (struct cached_name){.name = keep_text(cache, everyday.text ?: plain) ?: mangled,
                                      .is_libc = everyday.is_libc};
        free(everyday.text);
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

/* What the cache adds to the functions of a place. */
struct place_facts {
    uint64_t start;
    uint64_t build; /* 0 for generated code, which needs no definitions */
    bool in_libc;
};

static struct source_frame keep_function(struct name_cache *cache,
                                         const struct symbol_options *options,
                                         const struct source_frame *found, struct place_facts own)
{
    if (!found->function)
        return (struct source_frame){0};
    struct definition definition = found->definition ? *found->definition : (struct definition){0};
    uint32_t id = intern_text_id(&cache->texts, found->function);
    const char *mangled = interned(&cache->texts, id);
    /* In a static program, a global name that starts with "__" is still the C library's. */
    bool may_be_libc = own.in_libc || definition.linkage == LINKAGE_GLOBAL;
    struct cached_name spelling = keep_spelling(cache, options, id, may_be_libc);
    struct source_frame frame = {.function = spelling.name};
    if (!own.build)
        return frame;
    /* All its aliases, versions and variants are one function. */
    if (spelling.is_libc)
        definition = (struct definition){.linkage = LINKAGE_GLOBAL};
    definition.mangled = frame.function != mangled && may_be_mangled(mangled) ? mangled : NULL;
    definition.start = definition.linkage == LINKAGE_LOCAL_SYMBOL ? own.start : 0;
    definition.build = own.build;
    frame.definition = keep_definition(cache, definition);
    return frame;
}

static const struct names *keep_names(struct name_cache *cache,
                                      const struct symbol_options *options, struct names found,
                                      struct place_facts own)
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
        frames[kept.count] = keep_function(cache, options, frame, own);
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
    /* The kernel and runtimes have conventions of their own. */
    struct symbol_options own = *options;
    own.everyday_names &= binary->key.kind == BINARY_FILE || binary->key.kind == BINARY_VDSO;
    struct place_facts facts = {.start = offset - found.distance - binary->key.base,
                                .build = cached->build,
                                .in_libc = own.everyday_names && is_c_library(binary->name)};
    const struct names *names = keep_names(cache, &own, found, facts);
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
    vec_free(&cache->spellings);
    interner_free(&cache->adopted_keys);
    vec_free(&cache->adopted);
    arena_free(&cache->arena);
}
