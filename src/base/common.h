/* What nearly every file needs: fixed-width types, a few macros and checked allocation. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ALIGN_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define BIT(n) (UINT64_C(1) << (n))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define HUGE_PAGE_SIZE (2 * MIB)

/* How many items ahead a loop starts to load what it will need into the processor's cache. */
#define FETCH_DISTANCE 8

static inline size_t index_ahead(size_t index, size_t count)
{
    return MIN(index + FETCH_DISTANCE, count - 1);
}

/* Bytes that belong to someone else. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

/* libiberty has functions of the same names, so the linker gets others. */
#define ALLOCATOR(name) __asm__("uncork_" #name) __attribute__((returns_nonnull))

/* These never return NULL. Running out of memory ends the process with a message and status 125;
 * a recording in progress stays valid, as it does at every moment. */
void *xmalloc(size_t size) ALLOCATOR(xmalloc);
void *xcalloc(size_t count, size_t size) ALLOCATOR(xcalloc);
/* For memory that will be used all over: in huge pages it costs fewer faults and TLB misses. */
void *xcalloc_table(size_t count, size_t size) ALLOCATOR(xcalloc_table);
void *xrealloc(void *memory, size_t count, size_t size) ALLOCATOR(xrealloc);
void *xmemdup(const void *memory, size_t size) ALLOCATOR(xmemdup);
char *xstrdup(const char *text) ALLOCATOR(xstrdup);
char *xstrndup(const char *text, size_t length) ALLOCATOR(xstrndup);
char *xasprintf(const char *format, ...) ALLOCATOR(xasprintf) PRINTF_LIKE(1);
char *xvasprintf(const char *format, va_list arguments) ALLOCATOR(xvasprintf);
/* The same for what a library has allocated. */
void *allocated(void *memory) ALLOCATOR(allocated);
/* In libuncork this does not end the process, but jumps out of the call (api/ledger.h). */
_Noreturn void out_of_memory(void);
