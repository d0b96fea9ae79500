/* A view of a process's memory, be it the live process or a copy of some parts of it. */
#pragma once

#include "base/common.h"

#include <string.h>

struct memory_span {
    uint64_t address;
    struct bytes bytes;
};

struct memory {
    /* Returns a span that holds `size` bytes at `address`, or an empty one. It may hold more, which
     * spares further calls, and lasts until the next one. NULL stands for no memory at all. */
    struct memory_span (*find)(void *context, uint64_t address, size_t size);
    void *context;
    /* Optional. Tells of a read to come, so that many can be fetched at once. */
    void (*expect)(void *context, uint64_t address, size_t size);
};

static inline bool span_holds(struct memory_span span, uint64_t address, size_t size)
{
    return size <= span.bytes.size && address - span.address <= span.bytes.size - size;
}

static inline const uint8_t *span_at(struct memory_span span, uint64_t address)
{
    return span.bytes.data + (address - span.address);
}

static inline struct memory_span memory_find(struct memory memory, uint64_t address, size_t size)
{
    return memory.find ? memory.find(memory.context, address, size) : (struct memory_span){0};
}

static inline void memory_expect(struct memory memory, uint64_t address, size_t size)
{
    if (memory.expect)
        memory.expect(memory.context, address, size);
}

static inline bool memory_read(struct memory memory, uint64_t address, void *out, size_t size)
{
    struct memory_span span = memory_find(memory, address, size);
    if (!span_holds(span, address, size))
        return false;
    memcpy(out, span_at(span, address), size);
    return true;
}
