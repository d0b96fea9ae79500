/* Prints the nanoseconds that a malloc() and its free() take, in the fastest of many rounds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define ROUNDS 200
#define PAIRS 100000
#define HELD 64

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(void)
{
    static void *volatile held[HELD];
    double fastest = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int i = 0; i < PAIRS; i++) {
            free(held[i % HELD]);
            held[i % HELD] = malloc(16 + 16 * (size_t)(i % 4));
        }
        double each = (now() - start) / PAIRS;
        fastest = each < fastest ? each : fastest;
    }
    printf("%.2f\n", fastest);
    return 0;
}
