#include "symbols/embedded.h"

#include <zstd.h>

#define TABLE_SIZE_LIMIT (256 * MIB)
#define SIZE_OF_ANY_RATIO (16 * MIB) /* of all tables together */
#define RATIO_LIMIT 200
#define FRAME_COUNT_LIMIT 512 /* at one place */
#define COMPRESSION_LEVEL 1

/* Strings are numbered from 1, and 0 is none. */
static void pack_string(struct name_table *table, const char *text)
{
    pack_varint(&table->entries, text ? intern_text_id(&table->strings, text) + 1 : 0);
}

void name_table_add(struct name_table *table, const struct binary_key *key, uint64_t offset,
                    const struct names *names)
{
    byte_vec key_bytes = {0};
    binary_key_pack(&key_bytes, key);
    pack_varint(&table->entries, intern(&table->keys, key_bytes.items, key_bytes.count));
    vec_free(&key_bytes);

    pack_varint(&table->entries, offset - key->base);
    pack_varint(&table->entries, names->distance);
    pack_varint(&table->entries, names->count);
    for (uint32_t i = 0; i < names->count; i++) {
        pack_string(table, names->frames[i].function);
        pack_string(table, names->frames[i].file);
        pack_varint(&table->entries, names->frames[i].line);
    }
}

void name_table_finish(struct name_table *table, byte_vec *message)
{
    byte_vec plain = {0};
    pack_varint(&plain, table->strings.values.count);
    vec_for_each (string, &table->strings.values)
        pack_text(&plain, (const char *)string->data);
    pack_varint(&plain, table->keys.values.count);
    vec_for_each (key, &table->keys.values)
        pack_bytes(&plain, key->data, key->size);
    pack_bytes(&plain, table->entries.items, table->entries.count);

    size_t room = ZSTD_compressBound(plain.count);
    vec_reserve(message, room);
    size_t size = ZSTD_compress(message->items + message->count, room, plain.items, plain.count,
                                COMPRESSION_LEVEL);
    message->count += ZSTD_isError(size) ? 0 : size;

    vec_free(&plain);
    name_table_free(table);
}

void name_table_free(struct name_table *table)
{
    interner_free(&table->strings);
    interner_free(&table->keys);
    vec_free(&table->entries);
    *table = (struct name_table){0};
}

static const char *take_string(struct cursor *cursor, const text_vec *strings)
{
    uint64_t number = cursor_varint(cursor);
    if (number > strings->count)
        return cursor_fail(cursor);
    return number ? strings->items[number - 1] : NULL;
}

static const struct names *take_names(struct embedded_names *embedded, struct cursor *cursor,
                                      const text_vec *strings)
{
    struct arena *arena = &embedded->arena;
    uint64_t distance = cursor_varint(cursor);
    uint64_t count = cursor_varint(cursor);
    embedded->is_past_limit |= count > FRAME_COUNT_LIMIT;
    if (!count || count > MIN(cursor->left, FRAME_COUNT_LIMIT))
        return cursor_fail(cursor);
    struct source_frame *frames = arena_alloc(arena, count * sizeof *frames);
    for (uint64_t i = 0; i < count; i++) {
        frames[i].function = take_string(cursor, strings);
        frames[i].file = take_string(cursor, strings);
        frames[i].line = (uint32_t)cursor_varint(cursor);
    }
    struct names names = {distance, (uint32_t)count, frames};
    return cursor->failed ? NULL : arena_copy(arena, &names, sizeof names);
}

static void load_entries(struct embedded_names *embedded, struct binaries *binaries,
                         struct cursor cursor)
{
    text_vec strings = {0};
    VEC(struct binary *) listed = {0};
    for (uint64_t count = cursor_varint(&cursor); count && !cursor.failed; count--)
        vec_push(&strings, cursor_text(&cursor));
    for (uint64_t count = cursor_varint(&cursor); count && !cursor.failed; count--) {
        struct binary_key key = binary_key_unpack(&cursor);
        vec_push(&listed, binaries_get(binaries, &key));
    }
    while (cursor.left) {
        uint64_t index = cursor_varint(&cursor);
        uint64_t offset = cursor_varint(&cursor);
        const struct names *names = take_names(embedded, &cursor, &strings);
        if (!names || index >= listed.count)
            break;
        const struct binary *binary = listed.items[index];
        map_put_pointer(vec_slot(&embedded->by_binary, binary->id), binary->key.base + offset,
                        names);
        *vec_slot(&embedded->has_lines, binary->id) |= names->frames->file != NULL;
    }
    vec_free(&listed);
    vec_free(&strings);
}

static void load_table(struct embedded_names *embedded, struct binaries *binaries,
                       struct bytes stored)
{
    unsigned long long size = ZSTD_getFrameContentSize(stored.data, stored.size);
    if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN)
        return;
    embedded->stored_size += stored.size;
    uint64_t allowed = SIZE_OF_ANY_RATIO + RATIO_LIMIT * embedded->stored_size;
    if (size > MIN(allowed - embedded->unpacked_size, TABLE_SIZE_LIMIT)) {
        embedded->is_past_limit = true;
        return;
    }
    embedded->unpacked_size += size;
    void *plain = arena_alloc(&embedded->arena, size);
    if (ZSTD_decompress(plain, size, stored.data, stored.size) == size)
        load_entries(embedded, binaries, cursor_over(plain, size));
}

const struct names *embedded_find(struct embedded_names *embedded, struct binaries *binaries,
                                  const struct binary *binary, uint64_t offset)
{
    const struct metadata *metadata = binaries->sources.metadata;
    while (metadata && embedded->tables_loaded < metadata->name_tables.count)
        load_table(embedded, binaries, metadata->name_tables.items[embedded->tables_loaded++]);
    return map_get(vec_slot(&embedded->by_binary, binary->id), offset).pointer;
}

void embedded_free(struct embedded_names *embedded)
{
    vec_for_each (names, &embedded->by_binary)
        map_free(names);
    vec_free(&embedded->by_binary);
    vec_free(&embedded->has_lines);
    arena_free(&embedded->arena);
}
