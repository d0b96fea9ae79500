#include "runtimes/python/code.h"

#define NAME_LIMIT 1024
#define PATH_LIMIT 1024
#define TABLE_LIMIT (4 * MIB)
#define CACHE_SIZE_LIMIT (2 * MIB)

struct known_code {
    uint64_t function;
    line_range_vec lines;
};

/* Has no padding, so it can be hashed. */
struct code_fields {
    uint64_t address, length, name, filename, linetable;
    uint32_t first_line, version;
};

void code_cache_clear(struct code_cache *cache)
{
    map_for_each (entry, &cache->known) {
        struct known_code *known = entry->value.pointer;
        vec_free(&known->lines);
        free(known);
    }
    map_free(&cache->known);
    cache->size = 0;
}

void code_cache_begin_walk(struct code_cache *cache)
{
    cache->walk++;
    cache->steps = 0;
}

/* A program that embeds Python may have a copy of the type, so its symbol would not do. */
static bool is_code_type(struct code_cache *cache, const struct python_memory *python,
                         uint64_t type)
{
    static const char expected[] = "code";
    if (cache->code_type)
        return type == cache->code_type;
    uint64_t name =
        python_field(python, type, python->layout->object_size + PYTHON_TYPE_NAME_OFFSET);
    const uint8_t *text = name ? python_read(python, name, sizeof expected) : NULL;
    if (text && memcmp(text, expected, sizeof expected) == 0)
        cache->code_type = type;
    return cache->code_type;
}

static bool mix(uint64_t *hash, struct python_string string)
{
    if (string.data.data)
        *hash = hash_u64(*hash + string.length * string.width) +
                hash_bytes(string.data.data, string.data.size);
    return string.data.data;
}

/* From 3.12 each code object has a number of its own. Before that its names are compared as well,
 * since their addresses are used again too. */
static bool identify(const struct python_memory *python, const struct code_fields *fields,
                     uint64_t *hash)
{
    *hash = hash_bytes(fields, sizeof *fields);
    return fields->version || (mix(hash, python_read_str(python, fields->name, NAME_LIMIT)) &&
                               mix(hash, python_read_str(python, fields->filename, PATH_LIMIT)));
}

static char *read_text(const struct python_memory *python, uint64_t address, size_t limit)
{
    struct python_string string = python_read_str(python, address, limit);
    return string.data.data ? python_string_text(string) : NULL;
}

static uint64_t add_function(const struct code_cache *cache, const struct python_memory *python,
                             const struct code_fields *fields)
{
    char *name = read_text(python, fields->name, NAME_LIMIT);
    char *file = read_text(python, fields->filename, PATH_LIMIT);
    uint64_t address = 0;
    if (name && file)
        address = function_table_add(
            cache->functions,
            (struct interpreted_function){.runtime = cache->runtime,
                                          .name = *name ? name : "<unnamed>",
                                          .file = *file ? file : "<unnamed>",
                                          .first_line = fields->first_line,
                                          .has_partial_name = python->layout->minor < 11});
    free(name);
    free(file);
    return address;
}

static const struct known_code *learn(struct code_cache *cache, const struct python_memory *python,
                                      const struct code_fields *fields, uint64_t hash)
{
    struct known_code known = {.function = add_function(cache, python, fields)};
    struct bytes table = python_read_bytes(python, fields->linetable, TABLE_LIMIT).data;
    if (!known.function || !table.data)
        return NULL;
    if (cache->size > CACHE_SIZE_LIMIT) {
        code_cache_clear(cache);
        cache->walk++; /* the recent ones point to its lines */
    }
    known.lines = python_lines_decode(python->layout->minor, table, fields->first_line);
    cache->size += sizeof known + known.lines.capacity * vec_item_size(&known.lines);
    struct known_code *kept = xmemdup(&known, sizeof known);
    map_put_pointer(&cache->known, hash, kept);
    return kept;
}

const struct python_code *code_cache_find(struct code_cache *cache,
                                          const struct python_memory *python, uint64_t address)
{
    const struct python_layout *layout = python->layout;
    struct python_code *recent = &cache->recent[hash_u64(address) % RECENT_CODES];
    if (recent->address == address && recent->walk == cache->walk)
        return recent;
    const uint8_t *object = python_read(python, address, layout->code.size);
    if (!object)
        return NULL;
    struct code_fields fields = {
        .address = address,
        .name = word_at(object, layout->code.name),
        .filename = word_at(object, layout->code.filename),
        .linetable = word_at(object, layout->code.linetable),
        .first_line = (uint32_t)int_at(object, layout->code.firstlineno),
        .version = layout->code.version ? (uint32_t)int_at(object, layout->code.version) : 0};
    struct python_code code = {
        .address = address, .copies = layout->code.tlbc ? word_at(object, layout->code.tlbc) : 0};
    if (layout->code.firsttraceable) {
        fields.length = code.length = word_at(object, layout->object_size + PYTHON_SIZE_OFFSET);
        code.first_traceable = (uint32_t)int_at(object, layout->code.firsttraceable);
    }

    uint64_t hash;
    if (!is_code_type(cache, python, word_at(object, layout->object_size - sizeof(uint64_t))) ||
        !identify(python, &fields, &hash))
        return NULL;
    const struct known_code *known = map_get(&cache->known, hash).pointer;
    known = known ?: learn(cache, python, &fields, hash);
    if (!known)
        return NULL;
    code.function = known->function;
    code.lines = known->lines;
    code.walk = cache->walk;
    *recent = code;
    return recent;
}
