/* Usage: under_buffer plain|userfaultfd
 *
 * Spins far below a large buffer on its stack, which it never uses. Prints how many of the buffer's
 * pages were mapped meanwhile, or how many faults its userfaultfd reported. Nobody serves those. */
#include "spin.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define WATCHED_SIZE ((size_t)512 << 10)
#define UNSUPPORTED 77

KEPT void leaf(void)
{
    start_timer();
    SPIN();
}

KEPT void recurse(int depth)
{
    char buffer[200];
    buffer[0] = 0;
    USE(buffer);
    depth ? recurse(depth - 1) : leaf();
    STAY();
}

/* Only the middle is watched: the kernel's copy reaches into the bottom for a moment. */
KEPT int has_buffer(int faults)
{
    char buffer[2 * WATCHED_SIZE];
    USE(buffer);
    char *watched = buffer + WATCHED_SIZE / 2;
    watched -= (size_t)watched % (size_t)getpagesize();
    struct uffdio_register area = {.range = {.start = (size_t)watched, .len = WATCHED_SIZE},
                                   .mode = UFFDIO_REGISTER_MODE_MISSING};
    if (faults >= 0 && ioctl(faults, UFFDIO_REGISTER, &area) < 0)
        _exit(UNSUPPORTED);
    recurse(500);

    static unsigned char is_mapped[WATCHED_SIZE / 4096];
    int count = mincore(watched, WATCHED_SIZE, is_mapped);
    for (size_t i = 0; i < sizeof is_mapped; i++)
        count += is_mapped[i] & 1;
    for (struct uffd_msg fault; read(faults, &fault, sizeof fault) > 0;)
        count++;
    return count;
}

int main(int argc, char **argv)
{
    int faults = -1;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    if (argc > 1 && strcmp(argv[1], "userfaultfd") == 0) {
        faults = (int)syscall(SYS_userfaultfd, O_NONBLOCK);
        if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) < 0)
            return UNSUPPORTED;
    }
    printf("%d\n", has_buffer(faults));
    return 0;
}
