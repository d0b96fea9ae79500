/* Generates x86-64 code, and names it in a perf map or a jitdump file. "first" runs; "second" takes
 * its place and runs; then that moves elsewhere and runs again. Each has a caller of its own.
 * Usage: jit map|dump|none [memfd|hang] */
#include "spin.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push %rbp; mov %rsp, %rbp; 1: cmpl $0, (%rdi); je 1b; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\x83\x3f\x00\x74\xfb\x5d\xc3";
static int map = -1;
static int dump = -1;

static uint64_t pair(uint64_t low, uint64_t high)
{
    return low | high << 32;
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void open_files(const char *kind)
{
    char path[64];
    if (strcmp(kind, "map") == 0) {
        snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
        map = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    } else if (strcmp(kind, "dump") == 0) {
        snprintf(path, sizeof path, "jit-%d.dump", getpid());
        dump = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
        uint64_t header[] = {pair(0x4a695444, 1), pair(40, 62), pair(0, getpid()), now(), 0};
        write(dump, header, sizeof header);
        (void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0);
    }
}

static void place(char *at, const char *name, const char *from)
{
    uint64_t address = (uintptr_t)at;
    uint64_t thread = pair(getpid(), getpid());
    size_t name_size = strlen(name) + 1;
    memcpy(at, code, sizeof code);
    dprintf(map, "%lx %zx %s\n", address, sizeof code, name);
    if (from) {
        uint64_t move[] = {pair(1, 64),     now(),   thread,      address,
                           (uintptr_t)from, address, sizeof code, 0};
        write(dump, move, sizeof move);
        return;
    }
    uint64_t load[] = {
        pair(0, 56 + name_size + sizeof code), now(), thread, address, address, sizeof code, 0};
    write(dump, load, sizeof load);
    write(dump, name, name_size);
    write(dump, code, sizeof code);
}

#define CALLER(name)                                          \
    KEPT void name(char *at)                                  \
    {                                                         \
        start_timer();                                        \
        ((void (*)(volatile sig_atomic_t *))at)(&time_is_up); \
        __asm__ volatile("# " #name);                         \
    }
CALLER(call_first)
CALLER(call_second)
CALLER(call_moved)

int main(int argc, char **argv)
{
    const char *variant = argc > 2 ? argv[2] : "";
    int fd = strcmp(variant, "memfd") == 0 ? memfd_create("jit", 0) : -1;
    ftruncate(fd, 8192);
    char *memory = mmap(NULL, 8192, PROT_READ | PROT_WRITE | PROT_EXEC,
                        fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
    open_files(argc > 1 ? argv[1] : "");
    printf("%d\n", getpid());
    fflush(stdout);
    place(memory, "first", NULL);
    call_first(memory);
    /* A perf map has no times, so a change in it is placed only as well as it is watched. */
    usleep(map < 0 ? 0 : 300000);
    place(memory, "second", NULL);
    call_second(memory);
    place(memory + 5000, "second", memory);
    call_moved(memory + 5000);
    if (strcmp(variant, "hang") == 0)
        pause();
    return 0;
}
