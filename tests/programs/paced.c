/* paced INSIDE OUTSIDE [PAGES]
 *
 * Sleeps for INSIDE milliseconds in the region "work", where it also touches PAGES fresh pages, and
 * for OUTSIDE after it. Sleeping takes the same time on a busy machine. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <uncork/region.h>

int main(int argc, char **argv)
{
    size_t page = (size_t)getpagesize();
    size_t size = (argc > 3 ? (size_t)atoi(argv[3]) : 0) * page;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    volatile char *memory =
        mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    uncork_region_begin("work");
    uncork_region_begin("work"); /* must not count twice */
    usleep(1000 * atoi(argv[1]));
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    uncork_region_end("work");
    uncork_region_end("work");
    usleep(1000 * atoi(argv[2]));
    return 0;
}
