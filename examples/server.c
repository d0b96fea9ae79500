/* Serves made-up requests. Each mostly waits, and one in a hundred also rebuilds a cache.
 *
 * Build: cc -O2 -g -Iinclude server.c
 * Usage: server [REQUESTS]
 */
#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <uncork/region.h>

#define KEEP __attribute__((noipa))

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void compute(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 50000; i++)
            sink += i;
}

KEEP static void parse_request(void)
{
    compute(1);
}

KEEP static void query_database(void)
{
    poll(NULL, 0, 5);
    sink++;
}

KEEP static void rebuild_cache(void)
{
    compute(120);
}

KEEP static void handle_request(int number)
{
    uncork_region_begin("request");
    parse_request();
    if (number % 100 == 70)
        rebuild_cache();
    query_database();
    uncork_region_end("request");
}

int main(int argc, char **argv)
{
    int requests = argc > 1 ? atoi(argv[1]) : 150;
    for (int number = 0; number < requests; number++)
        handle_request(number);
    return 0;
}
