#include "symbols/embedded.h"

#include <zstd.h>

#define TABLE_SIZE_LIMIT (256 * MIB)
#define SIZE_OF_ANY_RATIO (16 * MIB) /* of all tables together */
#define RATIO_LIMIT 200
#define FRAME_COUNT_LIMIT 512 /* at one place */
#define COMPRESSION_LEVEL 1

/* Strings and definitions are numbered from 1, and 0 is none. */
static void pack_string(struct name_table *table, byte_vec *out, const char *text)
{
    pack_varint(out, text ? intern_text_id(&table->strings, text) + 1 : 0);
}

static uint32_t number_definition(struct name_table *table, const struct definition *definition)
{
    if (!definition)
        return 0;
    byte_vec bytes = {0};
    pack_varint(&bytes, definition->linkage);
    pack_string(table, &bytes, definition->file);
    pack_varint(&bytes, definition->line);
    pack_varint(&bytes, definition->column);
    pack_string(table, &bytes, definition->source_name);
    pack_string(table, &bytes, definition->folded_with);
    uint32_t id = intern(&table->definitions, bytes.items, bytes.count);
    vec_free(&bytes);
    return id + 1;
}

static void pack_list(byte_vec *out, const struct interner *list)
{
    pack_varint(out, list->values.count);
    vec_for_each (item, &list->values)
        pack_bytes(out, item->data, item->size);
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
        pack_string(table, &table->entries, names->frames[i].function);
        pack_string(table, &table->entries, names->frames[i].file);
        pack_varint(&table->entries, names->frames[i].line);
        pack_varint(&table->entries, number_definition(table, names->frames[i].definition));
    }
}

void name_table_finish(struct name_table *table, byte_vec *message)
{
    byte_vec plain = {0};
    pack_varint(&plain, table->strings.values.count);
    vec_for_each (string, &table->strings.values)
        pack_text(&plain, (const char *)string->data);
    pack_list(&plain, &table->keys);
    pack_list(&plain, &table->definitions);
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
    interner_free(&table->definitions);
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

/* What a table's entries refer to. */
struct table_lists {
    uint16_t version;
    text_vec strings;
    VEC(const struct definition *) definitions;
};

static const struct definition *take_definition(struct cursor *cursor, const text_vec *strings,
                                                struct arena *arena)
{
    struct definition definition = {.linkage = cursor_varint(cursor)};
    if (definition.linkage >= LINKAGE_COUNT)
        definition.linkage = LINKAGE_UNKNOWN;
    definition.file = take_string(cursor, strings);
    definition.line = (uint32_t)cursor_varint(cursor);
    definition.column = (uint32_t)cursor_varint(cursor);
    definition.source_name = take_string(cursor, strings);
    definition.folded_with = take_string(cursor, strings);
    return arena_copy(arena, &definition, sizeof definition);
}

static const struct definition *take_reference(struct cursor *cursor,
                                               const struct table_lists *lists)
{
    uint64_t number = lists->version > 1 ? cursor_varint(cursor) : 0;
    if (number > lists->definitions.count)
        return cursor_fail(cursor);
    return number ? lists->definitions.items[number - 1] : NULL;
}

static const struct names *take_names(struct embedded_names *embedded, struct cursor *cursor,
                                      const struct table_lists *lists)
{
    struct arena *arena = &embedded->arena;
    uint64_t distance = cursor_varint(cursor);
    uint64_t count = cursor_varint(cursor);
    embedded->is_past_limit |= count > FRAME_COUNT_LIMIT;
    if (!count || count > MIN(cursor->left, FRAME_COUNT_LIMIT))
        return cursor_fail(cursor);
    struct source_frame *frames = arena_alloc(arena, count * sizeof *frames);
    for (uint64_t i = 0; i < count; i++) {
        frames[i].function = take_string(cursor, &lists->strings);
        frames[i].file = take_string(cursor, &lists->strings);
        frames[i].line = (uint32_t)cursor_varint(cursor);
        frames[i].definition = take_reference(cursor, lists);
    }
    struct names names = {.distance = distance, .count = (uint32_t)count, .frames = frames};
    return cursor->failed ? NULL : arena_copy(arena, &names, sizeof names);
}

static void load_entries(struct embedded_names *embedded, struct binaries *binaries,
                         struct cursor cursor, uint16_t version)
{
    struct table_lists lists = {.version = version};
    VEC(struct binary *) listed = {0};
    for (uint64_t count = cursor_varint(&cursor); count && !cursor.failed; count--)
        vec_push(&lists.strings, cursor_text(&cursor));
    for (uint64_t count = cursor_varint(&cursor); count && !cursor.failed; count--) {
        struct binary_key key = binary_key_unpack(&cursor);
        vec_push(&listed, binaries_get(binaries, &key));
    }
    for (uint64_t count = version > 1 ? cursor_varint(&cursor) : 0; count && !cursor.failed;
         count--)
        vec_push(&lists.definitions, take_definition(&cursor, &lists.strings, &embedded->arena));
    while (cursor.left) {
        uint64_t index = cursor_varint(&cursor);
        uint64_t offset = cursor_varint(&cursor);
        const struct names *names = take_names(embedded, &cursor, &lists);
        if (!names || index >= listed.count)
            break;
        const struct binary *binary = listed.items[index];
        map_put_pointer(vec_slot(&embedded->by_binary, binary->id), binary->key.base + offset,
                        names);
        *vec_slot(&embedded->has_lines, binary->id) |= names->frames->file != NULL;
    }
    vec_free(&listed);
    vec_free(&lists.strings);
    vec_free(&lists.definitions);
}

static void load_table(struct embedded_names *embedded, struct binaries *binaries,
                       struct stored_names table)
{
    struct bytes stored = table.bytes;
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
        load_entries(embedded, binaries, cursor_over(plain, size), table.version);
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
