/* Usage: hot_function PERIODS
 *
 * Calls a tiny function without pause. After each tenth of a second of CPU time, prints how often.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noipa))

static volatile long served;

KEEP void serve(void)
{
    served++;
}

KEEP void report(void)
{
    printf("%ld\n", served);
    served = 0;
}

int main(int argc, char **argv)
{
    for (long period = 1; period <= strtol(argv[1], NULL, 10); period++) {
        while (clock() < period * (CLOCKS_PER_SEC / 10))
            for (int i = 0; i < 200; i++)
                serve();
        report();
    }
    return 0;
}
