#include "binaries/binary.h"

#include "base/text.h"

void binary_key_pack(byte_vec *out, const struct binary_key *key)
{
    pack_varint(out, key->kind);
    pack_text(out, key->path);
    pack_varint(out, key->file.build_id.size);
    pack_bytes(out, key->file.build_id.bytes, key->file.build_id.size);
    pack_varint(out, key->file.major);
    pack_varint(out, key->file.minor);
    pack_varint(out, key->file.inode);
    pack_varint(out, key->file.generation);
    pack_varint(out, key->base);
}

struct binary_key binary_key_unpack(struct cursor *cursor)
{
    struct binary_key key = {0};
    uint64_t kind = cursor_varint(cursor);
    key.kind = kind < BINARY_KIND_COUNT ? (enum binary_kind)kind : BINARY_MEMORY;
    key.path = cursor_text(cursor);
    struct bytes id = cursor_bytes(cursor, cursor_varint(cursor));
    if (id.size)
        key.file.build_id = build_id_from(id.data, id.size);
    key.file.major = (uint32_t)cursor_varint(cursor);
    key.file.minor = (uint32_t)cursor_varint(cursor);
    key.file.inode = cursor_varint(cursor);
    key.file.generation = cursor_varint(cursor);
    key.base = cursor_varint(cursor);
    return key;
}

/* "/lib/modules/…/snd-hda.ko.xz" is "[snd_hda]". */
static const char *module_name(const char *path, struct arena *arena)
{
    const char *file = base_name(path);
    const char *suffix = strstr(file, ".ko");
    if (!suffix)
        return file;
    char *name = arena_printf(arena, "[%.*s]", (int)(suffix - file), file);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

/* Of the entries for kernel code, those that are no modules are the kernel. */
static void learn_listed_paths(struct binaries *binaries)
{
    const struct metadata *metadata = binaries->sources.metadata;
    while (metadata && binaries->listed_count < metadata->binaries.count) {
        const struct recorded_binary *listed = &metadata->binaries.items[binaries->listed_count++];
        if (listed->cpu_mode != PERF_RECORD_MISC_KERNEL)
            continue;
        const char *name = module_name(listed->path, &binaries->arena);
        if (intern_text_id(&binaries->listed_names, *name == '[' ? name : KERNEL_PATH) ==
            binaries->listed_paths.count)
            vec_push(&binaries->listed_paths, listed->path);
    }
}

static const char *listed_path(struct binaries *binaries, const char *name)
{
    learn_listed_paths(binaries);
    return is_interned(&binaries->listed_names, name, strlen(name))
               ? binaries->listed_paths.items[intern_text_id(&binaries->listed_names, name)]
               : name;
}

static void give_names(struct binaries *binaries, struct binary *binary)
{
    struct arena *arena = &binaries->arena;
    const char *path = binary->path = binary->key.path;
    if (binary->key.kind == BINARY_KERNEL) {
        binary->name = KERNEL_PATH;
        binary->path = listed_path(binaries, binary->name);
    } else if (binary->key.kind == BINARY_MODULE) {
        binary->name = module_name(path, arena);
        binary->path = listed_path(binaries, binary->name);
    } else if (binary->key.kind == BINARY_JIT) {
        const char *pid = path + strcspn(path, "0123456789");
        binary->name = arena_printf(arena, "[JIT] tid %.*s", (int)strcspn(pid, "."), pid);
    } else {
        binary->name = base_name(binary->path);
    }
}

struct binary *binaries_get(struct binaries *binaries, const struct binary_key *key)
{
    byte_vec *packed = &binaries->packed_key;
    packed->count = 0;
    binary_key_pack(packed, key);
    uint32_t id = intern(&binaries->keys, packed->items, packed->count);
    if (id < binaries->all.count)
        return binaries->all.items[id];

    struct binary *binary = arena_alloc(&binaries->arena, sizeof *binary);
    binary->id = id;
    binary->key = *key;
    binary->key.path = arena_strdup(&binaries->arena, key->path);
    give_names(binaries, binary);
    vec_push(&binaries->all, binary);
    return binary;
}

void binaries_free(struct binaries *binaries)
{
    vec_for_each (binary, &binaries->all) {
        elf_file_close((*binary)->file);
        elf_file_close((*binary)->debug_file);
        elf_file_close((*binary)->shared_debug_file);
        elf_file_close((*binary)->package);
    }
    debuginfod_close(&binaries->debuginfod);
    vec_free(&binaries->all);
    vec_free(&binaries->packed_key);
    vec_free(&binaries->listed_paths);
    interner_free(&binaries->listed_names);
    interner_free(&binaries->keys);
    arena_free(&binaries->arena);
}
