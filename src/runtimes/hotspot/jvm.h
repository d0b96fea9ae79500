/* Reads the fields of a live JVM. Whatever cannot be read is 0. */
#pragma once

#include "base/cursor.h"
#include "runtimes/hotspot/layout.h"
#include "runtimes/runtime.h"

/* Nothing is taken to be as it was at a sample if it was read longer before or after. */
#define READING_PATIENCE (2 * NS_PER_S)

struct jvm {
    unsigned version;
    struct hotspot_layout layout;
    struct runtime_walk walk; /* the current one */
};

static inline bool jvm_has(const struct jvm *jvm, enum hotspot_field field)
{
    return jvm->layout.fields[field].size;
}

static inline uint64_t jvm_offset(const struct jvm *jvm, enum hotspot_field field)
{
    return jvm->layout.fields[field].offset;
}

uint64_t jvm_word(const struct jvm *jvm, uint64_t address);
/* `object` is 0 for a static field. */
uint64_t jvm_read(const struct jvm *jvm, uint64_t object, enum hotspot_field field);
/* The same, from a copy of the object. */
uint64_t jvm_field(const struct jvm *jvm, struct bytes object, enum hotspot_field field);
/* Replaces the content of `copy`, which is empty if it fails. */
bool jvm_copy(const struct jvm *jvm, uint64_t address, uint64_t size, byte_vec *copy);
bool jvm_text_starts_with(const struct jvm *jvm, uint64_t address, const char *prefix);

/* A number of one to five bytes, as line tables and scopes have them. */
uint32_t jvm_take_number(const struct jvm *jvm, struct cursor *cursor);

bool jvm_has_ended(const struct jvm *jvm);
/* The earliest sample that what is read now may stand for. */
uint64_t jvm_earliest_sample(const struct jvm *jvm);
