/* Two threads with regions and waits. The main one runs first_phase and then second_phase, and the
 * other, named by the argument, runs beside. */
#include <pthread.h>
#include <sys/prctl.h>
#include <uncork/region.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(long steps)
{
    unsigned long x = sink;
    while (steps--)
        x = x * 6364136223846793005UL + 1442695040888963407UL;
    sink = x;
}

KEEP static void first_phase(void)
{
    spin(60000000);
}

KEEP static void second_phase(void)
{
    spin(50000000);
}

KEEP static void *beside(void *name)
{
    prctl(PR_SET_NAME, name);
    uncork_region_begin(name);
    spin(30000000);
    uncork_region_end(name);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_create(&thread, NULL, beside, argc > 1 ? argv[1] : "helper");
    uncork_region_begin("outer");
    first_phase();
    usleep(100000);
    uncork_region_begin("inner");
    second_phase();
    uncork_region_end("inner");
    uncork_region_end("outer");
    return pthread_join(thread, NULL);
}
