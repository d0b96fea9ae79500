/* Preloaded into uncork, this makes calls go wrong as FAULT="KIND NUMBER" says:
 *
 * memory  that allocation fails, counting from 1
 * map     that call of mmap() fails
 * thread  that call of pthread_create() fails
 * read    that read of a file or a pipe fails
 * full    that write stores half of its bytes, and every later one finds the disk full
 * kill    that write stores half of its bytes, and the process is killed
 * short   every other read or write is interrupted, and the rest move at most NUMBER bytes
 *
 * At exit, the file "calls" says how many calls of that kind there were. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static char kind[16];
static size_t number;
static atomic_size_t calls;

__attribute__((constructor)) static void start(void)
{
    const char *fault = getenv("FAULT") ?: "";
    size_t length = strcspn(fault, " ");
    snprintf(kind, sizeof kind, "%.*s", (int)length, fault);
    number = strtoul(fault + length, NULL, 10);
    unsetenv("LD_PRELOAD"); /* the workload is spared */
}

__attribute__((destructor)) static void finish(void)
{
    size_t total = calls;
    *kind = 0;
    dprintf(open("calls", O_WRONLY | O_CREAT | O_TRUNC, 0644), "%zu\n", total);
}

static bool is(const char *name)
{
    return strcmp(kind, name) == 0;
}

static bool fails(const char *name, int cause)
{
    if (!is(name) || ++calls != number)
        return false;
    errno = cause;
    return true;
}

void *malloc(size_t size)
{
    return fails("memory", ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails("memory", ENOMEM) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return fails("memory", ENOMEM) ? NULL : __libc_realloc(memory, size);
}

void *mmap64(void *address, size_t size, int access, int flags, int fd, off_t offset)
{
    return fails("map", ENOMEM) ? MAP_FAILED : mmap(address, size, access, flags, fd, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*run)(void *), void *with)
{
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    return fails("thread", EAGAIN) ? EAGAIN : real(thread, attr, run, with);
}

/* Counters and signalfds deal only in whole values, and standard error must tell what happened. */
static bool is_stream(int fd)
{
    struct stat status;
    return fd != STDERR_FILENO && fstat(fd, &status) == 0 &&
           ((S_ISREG(status.st_mode) && status.st_size) || S_ISFIFO(status.st_mode) ||
            (S_ISREG(status.st_mode) && fcntl(fd, F_GETFL) & O_ACCMODE));
}

static ssize_t transfer(long call, int fd, const void *data, size_t size, off_t offset)
{
    static _Thread_local bool interrupts;
    bool writes = call == SYS_write || call == SYS_pwrite64;
    if (!is_stream(fd))
        return syscall(call, fd, data, size, offset);
    if (!writes && fails("read", EIO))
        return -1;
    if (is("short")) {
        calls++;
        if ((interrupts = !interrupts)) {
            errno = EINTR;
            return -1;
        }
        size = size < number ? size : number;
    }
    size_t turn = writes && (is("full") || is("kill")) ? ++calls : 0;
    if (!number || turn < number)
        return syscall(call, fd, data, size, offset);

    /* Overwriting takes no room, and within a page the kernel does it whole. */
    bool overwrites = call == SYS_pwrite64;
    errno = ENOSPC;
    ssize_t done = overwrites       ? syscall(call, fd, data, size, offset)
                   : turn == number ? syscall(call, fd, data, size / 2)
                                    : -1;
    if (is("kill"))
        kill(getpid(), SIGKILL);
    return done;
}

ssize_t read(int fd, void *data, size_t size)
{
    return transfer(SYS_read, fd, data, size, 0);
}

ssize_t pread64(int fd, void *data, size_t size, off_t offset)
{
    return transfer(SYS_pread64, fd, data, size, offset);
}

ssize_t write(int fd, const void *data, size_t size)
{
    return transfer(SYS_write, fd, data, size, 0);
}

ssize_t pwrite64(int fd, const void *data, size_t size, off_t offset)
{
    return transfer(SYS_pwrite64, fd, data, size, offset);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
