/* The linker sends here the allocations of the libraries that are linked in. Left to themselves,
 * some take a failure for a missing section or a name that is not mangled, and some crash. */
#include "base/common.h"
#include "base/shortage.h"

/* A damaged file can ask for any size, and that must not end a recording. */
#define LARGEST_VITAL (256 * MIB)

void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);
char *__real_strdup(const char *text), *__wrap_strdup(const char *text);

static void *watched(void *memory, size_t count, size_t size)
{
    if (memory || !count || !size)
        return memory;
    if (count <= LARGEST_VITAL / size)
        return allocated(NULL);
    shortage_watch(-1);
    return NULL;
}

void *__wrap_malloc(size_t size)
{
    return watched(__real_malloc(size), 1, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return watched(__real_calloc(count, size), count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return watched(__real_realloc(memory, size), 1, size);
}

char *__wrap_strdup(const char *text)
{
    return allocated(__real_strdup(text));
}
