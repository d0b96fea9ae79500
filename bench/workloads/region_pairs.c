/* Prints the nanoseconds that a begin and end pair takes, over N pairs. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <uncork/region.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int count, char **words)
{
    long pairs = count > 1 ? strtol(words[1], NULL, 10) : 1000000;
    double start = now();
    for (long i = 0; i < pairs; i++) {
        uncork_region_begin("request");
        __asm__ volatile("" ::: "memory");
        uncork_region_end("request");
    }
    printf("%f\n", (now() - start) / (double)pairs);
    return 0;
}
