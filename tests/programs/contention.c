/* Threads that keep each other waiting. Usage: contention KIND MILLISECONDS [A B], where A and B
 * are the microseconds for which hold_a and hold_b hold the lock, or if negative sleep under it.
 *
 * It prints the waiting that each has caused, as it has measured that itself. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define WORKERS 3
#define IDLE_WORKERS 16

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t pool_has_work = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static const char *kind;
static long holds[2];
static atomic_bool is_over;
/* When each worker began to wait, or 0. */
static atomic_long waiting_since[WORKERS];
static long caused[2];
static volatile long sink;

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static bool is_kind(const char *name)
{
    return strcmp(kind, name) == 0;
}

KEEP static void pass(long microseconds)
{
    if (microseconds < 0)
        usleep((useconds_t)-microseconds);
    for (long end = now() + microseconds; now() < end;)
        for (int i = 0; i < 500; i++)
            sink++;
}

static void hold(int which)
{
    long start = now();
    pass(holds[which]);
    long end = now();
    for (int i = 0; i < WORKERS; i++) {
        long since = waiting_since[i];
        caused[which] += since && since < end ? end - (since > start ? since : start) : 0;
    }
}

KEEP static void hold_a(void)
{
    hold(0);
    sink++;
}

KEEP static void hold_b(void)
{
    hold(1);
    sink += 2;
}

KEEP static void hold_own_lock(long microseconds)
{
    bool is_held = pthread_mutex_trylock(&own_lock) == 0;
    pass(microseconds);
    if (is_held)
        pthread_mutex_unlock(&own_lock);
    sink++;
}

KEEP static void take_lock(bool reads)
{
    if (!is_kind("rwlock"))
        pthread_mutex_lock(&queue_lock);
    else if (reads)
        pthread_rwlock_rdlock(&table_lock);
    else
        pthread_rwlock_wrlock(&table_lock);
    sink++;
}

/* The last worker only passes through. */
KEEP static void *work(void *number)
{
    long own = (long)number;
    unsigned seed = (unsigned)own;
    while (!is_over) {
        waiting_since[own] = now();
        take_lock(own == WORKERS - 1);
        waiting_since[own] = 0;
        if (own < WORKERS - 1)
            (rand_r(&seed) % (labs(holds[0]) + labs(holds[1])) < labs(holds[1]) ? hold_a
                                                                                : hold_b)();
        if (is_kind("rwlock"))
            pthread_rwlock_unlock(&table_lock);
        else
            pthread_mutex_unlock(&queue_lock);
        if (own == 0 && !is_kind("plain"))
            hold_own_lock(100 + rand_r(&seed) % 200);
        else
            pass(-100 - rand_r(&seed) % 200);
    }
    return NULL;
}

KEEP static void *idle(void *unused)
{
    pthread_mutex_lock(&pool_lock);
    while (!is_over)
        pthread_cond_wait(&pool_has_work, &pool_lock);
    pthread_mutex_unlock(&pool_lock);
    return NULL;
}

static pthread_barrier_t both_hold;

KEEP static void *queue_then_own(void *unused)
{
    pthread_mutex_lock(&queue_lock);
    pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(&own_lock);
    return NULL;
}

KEEP static void *own_then_queue(void *unused)
{
    pthread_mutex_lock(&own_lock);
    pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(&queue_lock);
    return NULL;
}

static void ignore(int number)
{
}

static void deadlock(long milliseconds, bool sends_signals)
{
    pthread_t threads[2];
    pthread_barrier_init(&both_hold, NULL, 3);
    pthread_create(&threads[0], NULL, queue_then_own, NULL);
    pthread_create(&threads[1], NULL, own_then_queue, NULL);
    pthread_barrier_wait(&both_hold);
    puts("ready");
    fflush(stdout);
    signal(SIGUSR1, ignore);
    for (; sends_signals && milliseconds > 20; milliseconds -= 20) {
        usleep(20000);
        pthread_kill(threads[0], SIGUSR1);
    }
    usleep((useconds_t)milliseconds * 1000);
}

static void choose_mutex(void)
{
    pthread_mutexattr_t attr;
    pthread_mutexattr_init(&attr);
    if (is_kind("recursive"))
        pthread_mutexattr_settype(&attr, PTHREAD_MUTEX_RECURSIVE);
    if (is_kind("robust"))
        pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
    if (is_kind("inherit"))
        pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&queue_lock, &attr);
}

int main(int count, char **arguments)
{
    kind = arguments[1];
    long milliseconds = strtol(arguments[2], NULL, 10);
    choose_mutex();
    if (is_kind("deadlock")) {
        deadlock(milliseconds, count > 3);
        return 0;
    }
    holds[0] = strtol(arguments[3], NULL, 10);
    holds[1] = strtol(arguments[4], NULL, 10);
    pthread_t threads[IDLE_WORKERS + WORKERS];
    for (long i = 0; i < IDLE_WORKERS + WORKERS; i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is a number */
        void *number = (void *)(i - IDLE_WORKERS);
        pthread_create(&threads[i], NULL, i < IDLE_WORKERS ? idle : work, number);
    }
    usleep((useconds_t)milliseconds * 1000);
    pthread_mutex_lock(&pool_lock);
    is_over = true;
    pthread_cond_broadcast(&pool_has_work);
    pthread_mutex_unlock(&pool_lock);
    for (int i = 0; i < IDLE_WORKERS + WORKERS; i++)
        pthread_join(threads[i], NULL);
    printf("hold_a %ld\nhold_b %ld\n", caused[0], caused[1]);
    return 0;
}
