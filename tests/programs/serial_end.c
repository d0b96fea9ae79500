/* serial_end MS: two threads on different CPUs use that much CPU time each, and then one does. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

static volatile int sink;
static double milliseconds;

static double used_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define SPINNER(name)                                                 \
    __attribute__((noipa)) static void name(void)                     \
    {                                                                 \
        for (double end = used_ms() + milliseconds; used_ms() < end;) \
            for (int i = 0; i < 200000; i++)                          \
                sink = i;                                             \
    }

SPINNER(parallel)
SPINNER(serial)

static void *work(void *cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t) * (int *)cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
    parallel();
    return NULL;
}

int main(int argc, char **argv)
{
    milliseconds = strtod(argv[1], NULL);
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    int cpus[2] = {0};
    for (int cpu = 0, count = 0; cpu < CPU_SETSIZE && count < 2; cpu++)
        if (CPU_ISSET((size_t)cpu, &allowed))
            cpus[count++] = cpu;
    pthread_t other;
    pthread_create(&other, NULL, work, &cpus[1]);
    work(&cpus[0]);
    pthread_join(other, NULL);
    serial();
    return 0;
}
