/* Waits in the way that its first argument names. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <uncork/region.h>

#define KEEP __attribute__((noipa))

static long microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

KEEP static void *compute(void *unused)
{
    for (long start = microseconds(CLOCK_THREAD_CPUTIME_ID);
         microseconds(CLOCK_THREAD_CPUTIME_ID) - start < 100000;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return unused;
}

KEEP static void nap(void)
{
    for (int i = 0; i < 100; i++)
        usleep(1000);
}

KEEP static long long_wait(void)
{
    long start = microseconds(CLOCK_MONOTONIC);
    usleep(600000);
    return microseconds(CLOCK_MONOTONIC) - start;
}

KEEP static void *block(void *result)
{
    char byte;
    return read(STDIN_FILENO, &byte, 1) < 0 ? NULL : result;
}

/* Like a C library that is built with frame pointers: the frame that blocks has one too. */
KEEP static long wait_in_leaf(void)
{
    long result = SYS_nanosleep;
#ifdef __x86_64__
    struct timespec time = {.tv_nsec = 200000000};
    __asm__ volatile("syscall" : "+a"(result) : "D"(&time), "S"(0) : "rcx", "r11", "memory");
#endif
    return result;
}

KEEP static int wait_under_array(size_t size)
{
    volatile char array[size];
    array[0] = 0;
    usleep(200000);
    return array[0];
}

int main(int count, char **words)
{
    pthread_t other;
    const char *mode = count > 1 ? words[1] : "";
    if (strcmp(mode, "compete") == 0) {
        cpu_set_t one = {0};
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
        pthread_create(&other, NULL, compute, NULL);
        compute(NULL);
        return pthread_join(other, NULL);
    }
    if (strcmp(mode, "block") == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        pthread_create(&other, NULL, block, NULL);
        puts("ready");
        fflush(stdout);
        return pthread_join(other, NULL);
    }
    if (strcmp(mode, "leaf") == 0)
        return wait_in_leaf() < 0;
    if (strcmp(mode, "array") == 0)
        return wait_under_array(strlen(mode));
    if (strcmp(mode, "private") == 0)
        prctl(PR_SET_DUMPABLE, 0);

    long start = microseconds(CLOCK_MONOTONIC);
    compute(NULL);
    nap();
    uncork_region_begin("long");
    long waited = long_wait();
    uncork_region_end("long");
    printf("%ld %ld\n", waited, microseconds(CLOCK_MONOTONIC) - start);
    return 0;
}
