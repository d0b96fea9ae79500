/* instructions HOW N [EVENTS]: runs a loop of exactly N instructions, an even number.
 *
 * plain    just that
 * regions  in the region "loop", between two loops that must not count; then a region "empty"
 * library  likewise, and prints what libuncork counted of EVENTS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <uncork/region.h>

#define UNCOUNTED 4000000

__attribute__((noinline)) static void loop(unsigned long instructions)
{
    unsigned long turns = instructions / 2;
#ifdef __aarch64__
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc", "memory");
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc", "memory");
#endif
}

static void in_regions(unsigned long length)
{
    loop(UNCOUNTED);
    uncork_region_begin("loop");
    loop(length);
    uncork_region_end("loop");
    loop(UNCOUNTED);
    uncork_region_begin("empty");
    uncork_region_end("empty");
}

#ifdef WITH_LIBRARY
#include <uncork/uncork.h>

static int through_library(unsigned long length, const char *names)
{
    struct uncork_error error;
    struct uncork_events *events = uncork_events_open(names, NULL, &error);
    loop(UNCOUNTED);
    bool ok = events && uncork_events_start(events, &error);
    loop(length);
    ok = ok && uncork_events_stop(events, &error);
    loop(UNCOUNTED);
    ok = ok && uncork_events_read(events, &error);

    const struct uncork_count *count;
    for (size_t i = 0; ok && (count = uncork_events_count(events, i)); i++)
        printf("%.0f\n", count->value);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    uncork_events_close(events);
    return !ok;
}
#endif

int main(int argc, char **argv)
{
    unsigned long length = strtoul(argv[2], NULL, 10);
#ifdef WITH_LIBRARY
    if (strcmp(argv[1], "library") == 0)
        return through_library(length, argv[3]);
#endif
    if (strcmp(argv[1], "regions") == 0)
        in_regions(length);
    else
        loop(length);
    return 0;
}
