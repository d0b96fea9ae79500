#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_SIZE (2 * MIB)

void *allocated(void *memory)
{
    if (!memory) {
        fputs("uncork: out of memory\n", stderr);
        _exit(125);
    }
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
    if (__builtin_mul_overflow(count, size, &total) || total < HUGE_PAGE_SIZE)
        return xcalloc(count, size);
    void *table = NULL;
    table = allocated(posix_memalign(&table, HUGE_PAGE_SIZE, total) ? NULL : table);
    madvise(table, total, MADV_HUGEPAGE);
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

char *xasprintf(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}
