/* Starts many threads. Once all are there, each computes for its part of the time; or, with "idle",
 * they sleep while the first one prints its pid and computes for all of it.
 * Usage: crowd THREADS MILLISECONDS [idle] */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t all_started;
static long microseconds_each;

__attribute__((noipa)) static void compute(long microseconds)
{
    for (struct timespec used = {0}; used.tv_sec * 1000000 + used.tv_nsec / 1000 < microseconds;
         clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
        for (volatile int i = 0; i < 50000; i++)
            continue;
}

static void *work(void *is_idle)
{
    pthread_barrier_wait(&all_started);
    if (is_idle)
        pause();
    compute(microseconds_each);
    return NULL;
}

int main(int count, char **words)
{
    long threads = count > 2 ? strtol(words[1], NULL, 10) : 0;
    if (threads < 1)
        return 2;
    long microseconds = 1000 * strtol(words[2], NULL, 10);
    microseconds_each = microseconds / threads;
    pthread_barrier_init(&all_started, NULL, (unsigned)threads + 1);
    for (pthread_t thread; threads--;)
        if (pthread_create(&thread, NULL, work, words[3]))
            return 1;
    pthread_barrier_wait(&all_started);
    if (!words[3])
        pthread_exit(NULL);
    printf("%d\n", getpid());
    fflush(stdout);
    compute(microseconds);
    return 0;
}
