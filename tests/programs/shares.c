/* Spends CPU time in known ways, and prints how much each took. Its arguments are steps:
 *
 *     long MS          computes in the main thread
 *     kernel MS        reads random bytes there
 *     threads COUNT    runs threads of about 0.3 ms, named "short", one after the other
 *     children COUNT   the same with processes named "child"
 *     sleep MS
 *     mixed MS         alternates "long", "kernel" and "sleep" every 0.2 ms or so
 *     pause 0, resume 0, snapshot 0, and await 0, which reads a line
 *
 * Each is a region of its name, and prints that, its CPU time, its start and its end in ns. For
 * tasks the time is that of their one function. The last line has the CPU time of everything. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <uncork/region.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define MS 1000000L

static volatile unsigned long sink;
static long steps_in_ms = 100000;
static long *spent; /* shared with the children */

static long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static long cpu_time(void)
{
    return now(CLOCK_THREAD_CPUTIME_ID);
}

/* Reading the CPU clock is a system call, so it is done only at the ends. */
static inline __attribute__((always_inline)) long spin(long steps)
{
    long start = cpu_time();
    unsigned long x = sink;
    while (steps--)
        x = x * 6364136223846793005UL + 1442695040888963407UL;
    sink = x;
    return cpu_time() - start;
}

KEEP static void long_work(long ns)
{
    for (long end = *spent + ns; *spent < end;)
        *spent += spin(steps_in_ms * (ns < 5 * MS ? ns : 5 * MS) / MS);
}

KEEP static void kernel_work(long ns)
{
    static char bytes[64 << 10];
    static int source;
    source = source ?: open("/dev/urandom", O_RDONLY);
    long start = cpu_time();
    while (cpu_time() < start + ns)
        sink = read(source, bytes, sizeof bytes);
    *spent += cpu_time() - start;
}

KEEP static void *thread_work(void *unused)
{
    prctl(PR_SET_NAME, "short");
    *spent += spin(steps_in_ms * 3 / 10);
    return NULL;
}

KEEP static void child_work(void)
{
    prctl(PR_SET_NAME, "child");
    *spent += spin(steps_in_ms * 3 / 10);
    _exit(0);
}

static void run_tasks(long count, int as_processes)
{
    for (pthread_t thread; count--;) {
        if (!as_processes) {
            pthread_create(&thread, NULL, thread_work, NULL);
            pthread_join(thread, NULL);
        } else if (fork()) {
            wait(NULL);
        } else {
            child_work();
        }
    }
}

static void mix(long ns)
{
    /* Rounds of one length would fall in step with the sampling period, or the scheduler's. */
    unsigned seed = 1;
    while (*spent < ns) {
        uncork_region_begin("computing");
        long_work(rand_r(&seed) % (MS / 5));
        uncork_region_end("computing");
        long start = *spent;
        uncork_region_begin("reading");
        kernel_work(rand_r(&seed) % (2 * MS / 5));
        uncork_region_end("reading");
        spent[1] += *spent - start;
        uncork_region_begin("napping");
        usleep(100 + rand_r(&seed) % 200);
        uncork_region_end("napping");
    }
    printf("reading %ld 0 0\n", spent[1]);
}

static void take_step(const char *step, long amount)
{
    if (!strcmp(step, "long"))
        long_work(amount * MS);
    else if (!strcmp(step, "kernel"))
        kernel_work(amount * MS);
    else if (!strcmp(step, "threads") || !strcmp(step, "children"))
        run_tasks(amount, *step == 'c');
    else if (!strcmp(step, "mixed"))
        mix(amount * MS);
    else if (!strcmp(step, "sleep"))
        usleep(amount * 1000);
    else if (!strcmp(step, "pause"))
        uncork_pause();
    else if (!strcmp(step, "resume"))
        uncork_resume();
    else if (!strcmp(step, "snapshot"))
        uncork_snapshot();
    else if (strcmp(step, "await") != 0 || getchar() != '\n')
        exit(2);
}

static long cpu_time_of_all(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    return now(CLOCK_PROCESS_CPUTIME_ID) +
           (children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1000 * MS +
           (children.ru_utime.tv_usec + children.ru_stime.tv_usec) * 1000;
}

int main(int argc, char **argv)
{
    spent = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    steps_in_ms = 500000 * MS / spin(500000);
    setlinebuf(stdout);
    for (int i = 1; i + 1 < argc; i += 2) {
        long start = now(CLOCK_MONOTONIC);
        *spent = 0;
        uncork_region_begin(argv[i]);
        take_step(argv[i], atol(argv[i + 1]));
        uncork_region_end(argv[i]);
        printf("%s %ld %ld %ld\n", argv[i], *spent, start, now(CLOCK_MONOTONIC));
    }
    printf("all %ld 0 0\n", cpu_time_of_all());
    return 0;
}
