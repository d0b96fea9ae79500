/* Finds the functions that the program would call without the shim. */
#pragma once

#include "sources/heap/shim/shim.h"

/* What every C library has. The first call to any of them finds them all. */
struct next_functions {
    /* The same as the next, but if that might call the shim again, it sets `is_in_allocator`. */
    void *(*unsampled_malloc)(size_t size);
    void *(*malloc)(size_t size);
    void (*free)(void *block);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);

    /* These need next_find_basics() first. */
    void *(*mmap)(void *wanted, size_t size, int protection, int flags, int fd, off_t offset);
    int (*mprotect)(void *address, size_t size, int protection);
    int (*munmap)(void *address, size_t size);
    void *(*mremap)(void *old, size_t old_size, size_t size, int flags, ...);
    int (*prctl)(int option, ...);
    long (*syscall)(long number, ...);
};

extern HIDDEN struct next_functions next;

void next_find_basics(void);
/* The definition that the program uses, or NULL. */
void *find_anywhere(const char *symbol);
/* The definition that follows the shim's, or NULL. */
void *next_find(const char *symbol);
/* The same, or else the one in a library that was opened privately along with `caller`. */
void *next_find_for(const char *symbol, const void *caller);
/* Whether that is code of an allocator which has replaced the C library's. */
bool is_in_replacement(const void *code);
bool is_in_same_object(const void *code, const void *other);

/* For an interposed function: its next definition, which is looked for once. May be NULL. */
#define NEXT(symbol)                                                     \
    ({                                                                   \
        static void *_Atomic found;                                      \
        static _Atomic bool is_missing;                                  \
        if (UNLIKELY(!found && !is_missing)) {                           \
            found = next_find_for(#symbol, __builtin_return_address(0)); \
            is_missing = !found;                                         \
        }                                                                \
        (__typeof__(&shim_##symbol))(void *)found;                       \
    })
