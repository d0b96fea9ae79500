/* Runs x86-64 code that it generates at a fixed address, so that every run looks alike but for the
 * name in its perf map. With "-" for a name it writes no map. With "orphan" a child runs the code,
 * long after the parent has ended.
 * Usage: same_address NAME MILLISECONDS [orphan] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    char *memory = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(memory, code, sizeof code);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = strcmp(argv[1], "-") == 0 ? NULL : fopen(path, "w");
    if (map) {
        fprintf(map, "%lx %zx %s\n", (long)memory, sizeof code, argv[1]);
        fclose(map);
    }
    if (argc > 3) {
        usleep(100000);
        if (fork())
            return 0;
        sleep(3);
    }
    for (clock_t end = clock() + strtol(argv[2], NULL, 10) * 1000; clock() < end;)
        ((void (*)(long))memory)(1000000);
    return 0;
}
