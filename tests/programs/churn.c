/* Threads that each live about a millisecond. After SIGUSR1 they write to `watched` exactly 300
 * times in all; then it prints the milliseconds of CPU that took, and ends.
 *
 * churn relay N: N chains, in which each thread starts its successor and ends.
 * churn pool N:  N lasting threads, which each start one short-lived thread after another. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WRITES 300

volatile int watched;
static atomic_int writes_left, writes_done;
static sem_t finished;

static double cpu_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void *work(void *unused)
{
    while (cpu_ms(CLOCK_THREAD_CPUTIME_ID) < 1)
        continue;
    for (int i = 0; i < 5; i++) {
        if (atomic_fetch_sub(&writes_left, 1) <= 0)
            break;
        watched = 1;
        if (atomic_fetch_add(&writes_done, 1) + 1 == WRITES)
            sem_post(&finished);
    }
    return NULL;
}

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) != 0)
        abort();
    return thread;
}

static void *relay(void *unused)
{
    pthread_detach(pthread_self());
    work(NULL);
    start(relay);
    return NULL;
}

static void *pool(void *unused)
{
    while (true)
        pthread_join(start(work), NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    sem_init(&finished, 0, 0);
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
        start(strcmp(argv[1], "relay") == 0 ? relay : pool);
    puts("ready");
    fflush(stdout);

    sigwait(&go, &(int){0});
    double before = cpu_ms(CLOCK_PROCESS_CPUTIME_ID);
    writes_left = WRITES;
    sem_wait(&finished);
    printf("%f\n", cpu_ms(CLOCK_PROCESS_CPUTIME_ID) - before);
    return 0;
}
