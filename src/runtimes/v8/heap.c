#include "runtimes/v8/heap.h"

#include "base/text.h"

#define MAP_INSTANCE_TYPE 12
#define KEPT_TYPE_LIMIT 1024
#define BYTES_LIMIT MIB
#define TEXT_LIMIT 4096
#define PIECE_SIZE (256 * KIB)
#define PART_LIMIT 256 /* of a string that is made of others */

/* The type of a string is a set of bits. */
#define FIRST_OTHER_TYPE 128
#define STRING_FORM_MASK 7
#define STRING_IS_ONE_BYTE 8
#define STRING_IS_UNCACHED 16
enum string_form { SEQUENTIAL = 0, CONS = 1, EXTERNAL = 2, SLICED = 3, THIN = 5 };

#define STRING_FIRST 16 /* its characters, or the string that has them */
#define STRING_SECOND 24

static bool read_field(const struct v8_heap *heap, uint64_t object, int64_t offset, void *out,
                       size_t size)
{
    return v8_is_object(object) && memory_read(heap->memory, v8_address(object, offset), out, size);
}

uint64_t v8_field(const struct v8_heap *heap, uint64_t object, int64_t offset)
{
    uint64_t value;
    return read_field(heap, object, offset, &value, sizeof value) ? value : 0;
}

uint32_t v8_field_u32(const struct v8_heap *heap, uint64_t object, int64_t offset)
{
    uint32_t value;
    return read_field(heap, object, offset, &value, sizeof value) ? value : 0;
}

uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int64_t index)
{
    if (index < 0 || index >= v8_integer(v8_field(heap, array, V8_ARRAY_LENGTH)))
        return 0;
    return v8_field(heap, array, V8_ARRAY_DATA + index * V8_WORD) & ~BIT(1);
}

/* These lie in the read-only space, which lasts as long as the process. */
static bool has_fixed_map(const struct v8_layout *layout, int type)
{
    return type == layout->type.shared || type == layout->type.script ||
           type == layout->type.scope_info || type == layout->type.code ||
           type == layout->type.instructions || type == layout->type.bytecode;
}

int v8_type(struct v8_heap *heap, uint64_t object)
{
    uint64_t map = v8_field(heap, object, 0);
    /* The collector leaves the new address in place of the map, and the other fields as they are.
     */
    if (map % V8_WORD == 0)
        map = v8_field(heap, map + 1, 0);
    uint64_t known = map_get(&heap->types, map).number;
    if (known)
        return (int)known - 1;
    uint16_t type;
    if (!read_field(heap, map, MAP_INSTANCE_TYPE, &type, sizeof type))
        return V8_NO_TYPE;
    if (has_fixed_map(heap->layout, type) && heap->types.count < KEPT_TYPE_LIMIT) {
        /* Only a map has a map that is its own. */
        uint64_t meta = v8_field(heap, map, 0);
        if (!meta || v8_field(heap, meta, 0) != meta)
            return V8_NO_TYPE;
        map_put_number(&heap->types, map, type + 1U);
    }
    return type;
}

struct bytes v8_memory(const struct v8_heap *heap, uint64_t address, size_t size)
{
    struct memory_span span = memory_find(heap->memory, address, size);
    return size && span_holds(span, address, size) ? (struct bytes){span_at(span, address), size}
                                                   : (struct bytes){0};
}

struct bytes v8_bytes(const struct v8_heap *heap, uint64_t array, int data)
{
    int32_t size = v8_integer(v8_field(heap, array, V8_ARRAY_LENGTH));
    return size > 0 && (size_t)size <= BYTES_LIMIT
               ? v8_memory(heap, v8_address(array, data), (size_t)size)
               : (struct bytes){0};
}

struct part {
    uint64_t string;
    uint64_t start, count;
};

static bool read_units(const struct v8_heap *heap, struct part part, int type,
                       struct v8_text_sink sink)
{
    size_t width = type & STRING_IS_ONE_BYTE ? 1 : 2;
    bool is_external = (type & STRING_FORM_MASK) == EXTERNAL;
    if (is_external && type & STRING_IS_UNCACHED)
        return false;
    uint64_t units = is_external ? v8_field(heap, part.string, STRING_SECOND)
                                 : v8_address(part.string, STRING_FIRST);
    for (uint64_t done = 0; done < part.count * width; done += PIECE_SIZE) {
        struct bytes piece = v8_memory(heap, units + part.start * width + done,
                                       MIN(PIECE_SIZE, part.count * width - done));
        if (!piece.size)
            return false;
        sink.take(sink.context, piece, width);
    }
    return true;
}

bool v8_read_string(struct v8_heap *heap, uint64_t string, size_t limit, struct v8_text_sink sink)
{
    struct part waiting[PART_LIMIT + 1];
    size_t count = 0;
    uint64_t length = v8_field_u32(heap, string, V8_STRING_LENGTH);
    waiting[count++] = (struct part){.string = string, .count = MIN(length, limit)};
    for (size_t step = 0; count && step < PART_LIMIT; step++) {
        struct part part = waiting[--count];
        int type = v8_type(heap, part.string);
        if (type < 0 || type >= FIRST_OTHER_TYPE ||
            part.start + part.count > v8_field_u32(heap, part.string, V8_STRING_LENGTH))
            return false;
        enum string_form form = type & STRING_FORM_MASK;
        if (form == SEQUENTIAL || form == EXTERNAL) {
            if (!read_units(heap, part, type, sink))
                return false;
            continue;
        }
        struct part first = part;
        first.string = v8_field(heap, part.string, STRING_FIRST);
        if (form == SLICED)
            first.start += (uint32_t)v8_integer(v8_field(heap, part.string, STRING_SECOND));
        if (form == CONS) {
            uint64_t split = v8_field_u32(heap, first.string, V8_STRING_LENGTH);
            first.count = MIN(part.count, split - MIN(split, part.start));
            if (first.count < part.count)
                waiting[count++] =
                    (struct part){.string = v8_field(heap, part.string, STRING_SECOND),
                                  .start = part.start + first.count - split,
                                  .count = part.count - first.count};
        }
        if (first.count)
            waiting[count++] = first;
    }
    return !count;
}

static void take_units(void *context, struct bytes units, size_t width)
{
    u32_vec *codes = context;
    for (size_t at = 0; at < units.size; at += width) {
        uint32_t unit = 0;
        memcpy(&unit, units.data + at, width);
        if (codes->count && vec_last(codes) >> 10 == 0x36 && unit >> 10 == 0x37)
            vec_last(codes) = 0x10000 + ((vec_last(codes) & 0x3ff) << 10 | (unit & 0x3ff));
        else
            vec_push(codes, unit);
    }
}

char *v8_text(struct v8_heap *heap, uint64_t string)
{
    u32_vec codes = {0};
    char *text = NULL;
    if (v8_read_string(heap, string, TEXT_LIMIT,
                       (struct v8_text_sink){.take = take_units, .context = &codes}) &&
        codes.count) {
        char *end = text = xmalloc(4 * codes.count + 1);
        vec_for_each (code, &codes)
            end = put_utf8(end, *code);
        *end = 0;
    }
    vec_free(&codes);
    return text;
}
