#include "base/common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; an older kernel refuses it, which does no harm. */
#endif

#define LEAST_WORTH_POPULATING (64 * KIB)

void *allocated(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *xmalloc(size_t size)
{
    return allocated(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return allocated(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xcalloc_table(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total < LEAST_WORTH_POPULATING)
        return xcalloc(count, size);
    size_t page_size = total < HUGE_PAGE_SIZE ? (size_t)getpagesize() : HUGE_PAGE_SIZE;
    void *table = NULL;
    table = allocated(posix_memalign(&table, page_size, total) ? NULL : table);
    madvise(table, total, total < HUGE_PAGE_SIZE ? MADV_POPULATE_WRITE : MADV_HUGEPAGE);
    return memset(table, 0, total);
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    return allocated(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

void *xmemdup(const void *memory, size_t size)
{
    void *copy = xmalloc(size);
    return size ? memcpy(copy, memory, size) : copy;
}

char *xstrdup(const char *text)
{
    return allocated(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return allocated(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}
