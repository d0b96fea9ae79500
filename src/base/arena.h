/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#pragma once

#include "base/common.h"

struct arena {
    struct arena_block *blocks;
    uint8_t *next;
    size_t left;
    size_t size; /* of the blocks that allocations share */
};

/* Returns zeroed memory, aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(struct arena *arena);
