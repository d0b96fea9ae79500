/* The library runs the command's code in someone else's process. The linker sends here that code's
 * calls for threads, memory and descriptors. */
#include "api/ledger.h"
#include "api/wrapping.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A damaged file can ask for any size, and who asks for more than this expects a refusal. */
#define LARGEST_VITAL (256 * MIB)

/* Threads would take the program's signals. All that starts one can do the work itself. */

WRAPPED(pthread_create);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*run)(void *),
                          void *context)
{
    return EAGAIN;
}

/* Memory */

WRAPPED(malloc);
WRAPPED(calloc);
WRAPPED(realloc);
WRAPPED(reallocarray);
WRAPPED(posix_memalign);
WRAPPED(strdup);
WRAPPED(strndup);
WRAPPED(vasprintf);
WRAPPED(free);

static void release_memory(const struct resource *memory)
{
    __real_free(memory->address);
}

static void *listed(void *memory, size_t count, size_t size)
{
    if (memory)
        ledger_add((struct resource){.address = memory, .release = release_memory});
    else if (ledger_is_running() && count && size && count <= LARGEST_VITAL / size)
        out_of_memory();
    return memory;
}

void *__wrap_malloc(size_t size)
{
    return listed(__real_malloc(size), 1, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return listed(__real_calloc(count, size), count, size);
}

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    void *moved = __real_reallocarray(memory, count, size);
    if (moved || !count || !size)
        ledger_forget(memory);
    return listed(moved, count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return __wrap_reallocarray(memory, 1, size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    int failure = __real_posix_memalign(memory, alignment, size);
    listed(failure ? NULL : *memory, 1, size);
    return failure;
}

char *__wrap_strdup(const char *text)
{
    return listed(__real_strdup(text), 1, 1);
}

char *__wrap_strndup(const char *text, size_t length)
{
    return listed(__real_strndup(text, length), 1, 1);
}

int __wrap_vasprintf(char **text, const char *format, va_list arguments)
{
    int length = __real_vasprintf(text, format, arguments);
    listed(length < 0 ? NULL : *text, 1, 1);
    return length;
}

void __wrap_free(void *memory)
{
    ledger_forget(memory);
    __real_free(memory);
}

/* Descriptors */

WRAPPED(open64);
WRAPPED(openat64);
WRAPPED(mkostemp64);
WRAPPED(syscall);
WRAPPED(close);
WRAPPED(fdopendir);
WRAPPED(closedir);
WRAPPED(fclose);

static void release_descriptor(const struct resource *descriptor)
{
    __real_close((int)descriptor->number);
}

static int listed_descriptor(int fd)
{
    if (fd >= 0)
        ledger_add((struct resource){.number = (size_t)fd, .release = release_descriptor});
    return fd;
}

/* The library gives a name to no file, so there is no mode to pass on. */
int __wrap_open64(const char *path, int flags, ...)
{
    return listed_descriptor(__real_open64(path, flags, 0600));
}

int __wrap_openat64(int folder, const char *path, int flags, ...)
{
    return listed_descriptor(__real_openat64(folder, path, flags, 0600));
}

int __wrap_mkostemp64(char *pattern, int flags)
{
    int fd = __real_mkostemp64(pattern, flags);
    /* Its maker would do that next, but listing it can fail. */
    if (fd >= 0)
        unlink(pattern);
    return listed_descriptor(fd);
}

/* No system call that uncork makes this way has a sixth argument. */
long __wrap_syscall(long number, ...)
{
    long words[5];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    long result = __real_syscall(number, words[0], words[1], words[2], words[3], words[4]);
    return number == SYS_perf_event_open ? listed_descriptor((int)result) : result;
}

int __wrap_close(int fd)
{
    ledger_remove((struct resource){.number = (size_t)fd});
    return __real_close(fd);
}

static void release_folder(const struct resource *folder)
{
    __real_closedir(folder->address);
}

DIR *__wrap_fdopendir(int fd)
{
    DIR *folder = __real_fdopendir(fd);
    if (folder)
        ledger_remove((struct resource){.number = (size_t)fd});
    return ledger_hold(folder, release_folder);
}

int __wrap_closedir(DIR *folder)
{
    ledger_forget(folder);
    return __real_closedir(folder);
}

int __wrap_fclose(FILE *file)
{
    ledger_remove((struct resource){.number = (size_t)fileno(file)});
    return __real_fclose(file);
}
