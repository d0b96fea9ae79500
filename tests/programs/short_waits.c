/* Waits briefly in several places, and prints the microseconds that each took, and how many of
 * those it was kept waiting for a CPU.
 * Usage: short_waits naps|phases|lock|pool|crowd MILLISECONDS */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define USUAL_LATENESS 300
#define POOL_SIZE 20
#define CROWD_SIZE 800

static long end;
static _Atomic long in_brief, in_medium, in_long, late;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

#define NAP(name, total)                                          \
    __attribute__((noipa)) static void name(unsigned time)        \
    {                                                             \
        long start = microseconds();                              \
        usleep(time);                                             \
        long taken = microseconds() - start;                      \
        (total) += taken;                                         \
        late += taken - time > USUAL_LATENESS ? taken - time : 0; \
    }
NAP(brief_nap, in_brief)
NAP(medium_nap, in_medium)
NAP(long_nap, in_long)

static void compute(long time)
{
    for (long until = microseconds() + time; microseconds() < until;)
        continue;
}

/* A round takes close to 4 ms, which looks at a fixed rate would keep in step with. */
static void *naps(void *unused)
{
    while (microseconds() < end) {
        for (int i = 0; i < 5; i++)
            brief_nap(200);
        medium_nap(600);
        long_nap(2000);
    }
    return unused;
}

/* Waits of one length, which come thinly in one place and densely in another. */
static void phases(void)
{
    while (microseconds() < end) {
        for (int i = 0; i < 6; i++) {
            compute(1000);
            brief_nap(250);
        }
        for (int i = 0; i < 12; i++)
            medium_nap(250);
    }
}

__attribute__((noipa)) static void take_lock(void)
{
    pthread_mutex_lock(&lock);
    __asm__ volatile("");
}

static void *contend(void *unused)
{
    while (microseconds() < end) {
        take_lock();
        brief_nap(300);
        pthread_mutex_unlock(&lock);
        medium_nap(30);
    }
    return unused;
}

static void *dozes(void *unused)
{
    while (microseconds() < end)
        long_nap(200000);
    return unused;
}

static void run_threads(void *(*run)(void *), int count)
{
    pthread_t threads[CROWD_SIZE];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    prctl(PR_SET_TIMERSLACK, 1);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    end = microseconds() + 1000 * strtol(words[2], NULL, 10);
    if (strcmp(words[1], "naps") == 0)
        naps(NULL);
    else if (strcmp(words[1], "phases") == 0)
        phases();
    else if (strcmp(words[1], "pool") == 0)
        run_threads(naps, POOL_SIZE);
    else if (strcmp(words[1], "crowd") == 0)
        run_threads(dozes, CROWD_SIZE);
    else
        run_threads(contend, 2);
    printf("brief_nap %ld\nmedium_nap %ld\nlong_nap %ld\n", in_brief, in_medium, in_long);
    printf("late %ld\n", late);
    return 0;
}
