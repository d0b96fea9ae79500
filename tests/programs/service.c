/* service STEP...: does each step in turn, spinning in a function of its name.
 *
 * early MS, steady MS, spike MS, last MS   that much CPU time
 * requests N        N requests of 0.2 ms; the middle one naps and then spins 60 ms in spike()
 * signal 0          sends SIGUSR2 to the parent
 * snapshot N        calls uncork_snapshot() N times
 * crash 0           dies of SIGSEGV
 * All of it runs within the region "service". */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <uncork/region.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static volatile unsigned long sink;

static double used_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define SPINNER(name)                                                 \
    KEEP static void name(double milliseconds)                        \
    {                                                                 \
        for (double end = used_ms() + milliseconds; used_ms() < end;) \
            for (int i = 0; i < 20000; i++)                           \
                sink += (unsigned long)i;                             \
    }

SPINNER(early)
SPINNER(steady)
SPINNER(spike)
SPINNER(last)

KEEP static void requests(long count)
{
    for (long i = 0; i < count; i++) {
        uncork_region_begin("request");
        if (i == count / 2) {
            usleep(600000);
            spike(60);
        }
        steady(0.2);
        uncork_region_end("request");
    }
}

static void take_step(const char *step, long amount)
{
    static const struct {
        const char *name;
        void (*spin)(double);
    } spinners[] = {{"early", early}, {"steady", steady}, {"spike", spike}, {"last", last}};
    for (size_t i = 0; i < sizeof spinners / sizeof *spinners; i++)
        if (strcmp(step, spinners[i].name) == 0)
            spinners[i].spin((double)amount);
    if (strcmp(step, "requests") == 0)
        requests(amount);
    if (strcmp(step, "signal") == 0)
        kill(getppid(), SIGUSR2);
    if (strcmp(step, "crash") == 0)
        raise(SIGSEGV);
    while (strcmp(step, "snapshot") == 0 && amount--)
        uncork_snapshot();
}

int main(int argc, char **argv)
{
    uncork_region_begin("service");
    for (int i = 1; i + 1 < argc; i += 2)
        take_step(argv[i], strtol(argv[i + 1], NULL, 10));
    uncork_region_end("service");
    return 0;
}
