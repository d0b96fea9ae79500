#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Most arenas stay tiny, and every page that is cleared costs a fault. */
#define FIRST_BLOCK_SIZE KIB
#define BLOCK_SIZE (32 * KIB)
/* A large one grows by this part of its size, and at last in huge pages. */
#define GROWTH_PART 16

struct arena_block {
    struct arena_block *previous;
    uint8_t data[];
};

static uint8_t *add_block(struct arena *arena, struct arena_block *block)
{
    block->previous = arena->blocks;
    arena->blocks = block;
    return block->data;
}

static size_t next_block_size(const struct arena *arena, size_t wanted)
{
    if (!arena->next && wanted <= FIRST_BLOCK_SIZE)
        return sizeof(struct arena_block) + FIRST_BLOCK_SIZE;
    size_t size = MAX(arena->size / GROWTH_PART, BLOCK_SIZE);
    return size - size % (size < HUGE_PAGE_SIZE ? BLOCK_SIZE : HUGE_PAGE_SIZE);
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = ALIGN_UP(MAX(size, 1), 8);
    if (size > BLOCK_SIZE / 4)
        return add_block(arena, xcalloc(1, sizeof(struct arena_block) + size));
    if (size > arena->left) {
        size_t block_size = next_block_size(arena, size);
        arena->next = add_block(arena, xcalloc_table(1, block_size));
        arena->left = block_size - sizeof(struct arena_block);
        arena->size += block_size;
    }
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    size_t size = (size_t)MAX(length, 0) + 1;
    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}
