#include "runtimes/hotspot/unloading.h"

#include "base/pack.h"

#define COUNTER_NAME "java.cls.unloadedClasses"

/* In the format that jstat reads. */
enum { PROLOGUE_FIRST_ENTRY = 24, ENTRY_SIZE = 0, ENTRY_NAME = 4, ENTRY_DATA = 16 };

static struct cursor cursor_at(struct bytes counters, uint64_t offset)
{
    struct cursor cursor = cursor_over(counters.data, counters.size);
    cursor_take(&cursor, offset);
    return cursor;
}

static uint32_t number_at(struct bytes counters, uint64_t offset)
{
    struct cursor cursor = cursor_at(counters, offset);
    return cursor_u32(&cursor);
}

/* Returns the offset of its value, or 0. */
static uint64_t find_counter(struct bytes counters)
{
    uint64_t entry = number_at(counters, PROLOGUE_FIRST_ENTRY);
    for (uint32_t size; (size = number_at(counters, entry + ENTRY_SIZE)); entry += size) {
        struct cursor name = cursor_at(counters, entry + number_at(counters, entry + ENTRY_NAME));
        const void *text = cursor_take(&name, sizeof COUNTER_NAME);
        if (text && memcmp(text, COUNTER_NAME, sizeof COUNTER_NAME) == 0)
            return entry + number_at(counters, entry + ENTRY_DATA);
    }
    return 0;
}

struct unloading unloading_find(const struct jvm *jvm)
{
    uint64_t start = jvm_read(jvm, 0, PERF_MEMORY_START);
    byte_vec counters = {0};
    jvm_copy(jvm, start, jvm_read(jvm, 0, PERF_MEMORY_TOP) - start, &counters);
    uint64_t offset = find_counter(packed(&counters));
    vec_free(&counters);
    if (!offset)
        return (struct unloading){0};
    return (struct unloading){.counter = start + offset, .count = jvm_word(jvm, start + offset)};
}

void unloading_poll(struct unloading *unloading, const struct jvm *jvm)
{
    uint64_t count = unloading->count;
    bool lives = unloading->counter
                     ? memory_read(jvm->walk.memory, unloading->counter, &count, sizeof count)
                     : !jvm_has_ended(jvm);
    if (lives && (!unloading->counter || count != unloading->count))
        unloading->changed_by = jvm->walk.now;
    unloading->is_lost =
        !lives && unloading->counter && unloading->changed_by > jvm_earliest_sample(jvm);
    unloading->count = count;
    unloading->polled_at = jvm->walk.now;
}
