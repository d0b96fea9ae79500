#include "runtimes/hotspot/jvm.h"

#include "base/clock.h"

#define COPY_LIMIT (4 * MIB)

/* A byte from here on says that another follows, whose weight is 64 times its own. */
#define FIRST_HIGH_BYTE 192
#define NUMBER_SIZE_LIMIT 5
/* From this version no byte of a number is 0. */
#define FIRST_WITHOUT_ZEROS 20

uint64_t jvm_word(const struct jvm *jvm, uint64_t address)
{
    uint64_t word = 0;
    memory_read(jvm->walk.memory, address, &word, sizeof word);
    return word;
}

uint64_t jvm_read(const struct jvm *jvm, uint64_t object, enum hotspot_field field)
{
    struct field_place place = jvm->layout.fields[field];
    uint64_t value = 0;
    if (place.size)
        memory_read(jvm->walk.memory, object + place.offset, &value, place.size);
    return value;
}

uint64_t jvm_field(const struct jvm *jvm, struct bytes object, enum hotspot_field field)
{
    struct field_place place = jvm->layout.fields[field];
    uint64_t value = 0;
    if (place.size && span_holds((struct memory_span){.bytes = object}, place.offset, place.size))
        memcpy(&value, object.data + place.offset, place.size);
    return value;
}

bool jvm_copy(const struct jvm *jvm, uint64_t address, uint64_t size, byte_vec *copy)
{
    copy->count = 0;
    if (!size || size > COPY_LIMIT)
        return !size;
    struct memory_span span = memory_find(jvm->walk.memory, address, size);
    if (span_holds(span, address, size))
        vec_append(copy, span_at(span, address), size);
    return copy->count;
}

bool jvm_text_starts_with(const struct jvm *jvm, uint64_t address, const char *prefix)
{
    size_t size = strlen(prefix);
    struct memory_span span = memory_find(jvm->walk.memory, address, size);
    return span_holds(span, address, size) && memcmp(span_at(span, address), prefix, size) == 0;
}

uint32_t jvm_take_number(const struct jvm *jvm, struct cursor *cursor)
{
    uint32_t lowest = jvm->version >= FIRST_WITHOUT_ZEROS;
    uint32_t number = 0;
    for (unsigned i = 0; i < NUMBER_SIZE_LIMIT; i++) {
        uint8_t byte = cursor_u8(cursor);
        number += (byte - lowest) << 6 * i;
        if (byte < FIRST_HIGH_BYTE)
            break;
    }
    return number;
}

bool jvm_has_ended(const struct jvm *jvm)
{
    return !jvm_read(jvm, 0, CODE_CACHE_HEAPS);
}

uint64_t jvm_earliest_sample(const struct jvm *jvm)
{
    return jvm->walk.now - MIN(jvm->walk.now, READING_PATIENCE);
}
