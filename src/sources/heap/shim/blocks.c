/* A series of hash tables, each four times as large as the one before. A block goes into the first
 * that has room in its bucket, so nothing ever moves and no lock is needed. */
#include "sources/heap/shim/blocks.h"

#include "sources/heap/shim/syscalls.h"

#define BUCKET_SLOTS 8
#define FIRST_TABLE_BITS 9
#define TABLE_COUNT 10

struct bucket {
    const void *_Atomic blocks[BUCKET_SLOTS];
    uint64_t ids[BUCKET_SLOTS];
};

_Atomic uint8_t block_filter[FILTER_SIZE];
static struct bucket *_Atomic tables[TABLE_COUNT];

static unsigned bits_of(unsigned table)
{
    return FIRST_TABLE_BITS + 2 * table;
}

static struct bucket *bucket_of(unsigned table, const void *block)
{
    uint64_t hash = (uintptr_t)block * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return &tables[table][hash >> (64 - bits_of(table))];
}

static bool make_table(unsigned table)
{
    size_t size = sizeof(struct bucket) << bits_of(table);
    struct bucket *made = map_directly(size, PRIVATE_MEMORY, -1);
    struct bucket *none = NULL;
    if (made && !atomic_compare_exchange_strong(&tables[table], &none, made))
        own_syscall(SYS_munmap, made, size);
    return tables[table];
}

static void change_count(const void *block, int change)
{
    _Atomic uint8_t *count = filter_count(block);
    uint8_t seen = *count;
    while (seen != UINT8_MAX && !atomic_compare_exchange_weak(count, &seen, seen + change))
        continue;
}

bool blocks_add(const void *block, uint64_t id)
{
    for (unsigned table = 0; table < TABLE_COUNT && (tables[table] || make_table(table)); table++) {
        struct bucket *bucket = bucket_of(table, block);
        for (size_t slot = 0; slot < BUCKET_SLOTS; slot++) {
            const void *none = NULL;
            if (!bucket->blocks[slot] &&
                atomic_compare_exchange_strong(&bucket->blocks[slot], &none, block)) {
                bucket->ids[slot] = id;
                change_count(block, 1);
                return true;
            }
        }
    }
    return false;
}

uint64_t blocks_remove(const void *block)
{
    for (unsigned table = 0; block && table < TABLE_COUNT && tables[table]; table++) {
        struct bucket *bucket = bucket_of(table, block);
        for (size_t slot = 0; slot < BUCKET_SLOTS; slot++) {
            if (bucket->blocks[slot] == block) {
                uint64_t id = bucket->ids[slot];
                bucket->blocks[slot] = NULL;
                change_count(block, -1);
                return id;
            }
        }
    }
    return 0;
}
