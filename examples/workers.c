/* Workers that keep each other waiting, beside a pool that has nothing to do.
 *
 * Build: cc -O2 -g -pthread workers.c
 * Usage: workers [deadlock]
 */
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define WORKERS 4
#define IDLE_WORKERS 20

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t pool_has_work = PTHREAD_COND_INITIALIZER;
static bool has_deadlock;
static volatile unsigned long sink;

KEEP static void look_up(void)
{
    pthread_mutex_lock(&cache_lock);
    sink++;
    pthread_mutex_unlock(&cache_lock);
    usleep(500);
    sink++;
}

/* It holds the lock while it waits for a slow server. */
KEEP static void refresh_cache(void)
{
    pthread_mutex_lock(&cache_lock);
    usleep(20000);
    pthread_mutex_lock(&log_lock);
    pthread_mutex_unlock(&log_lock);
    pthread_mutex_unlock(&cache_lock);
    sink++;
}

/* It takes the two locks in the other order. */
KEEP static void log_cache_size(void)
{
    pthread_mutex_lock(&log_lock);
    usleep(30000);
    pthread_mutex_lock(&cache_lock);
    pthread_mutex_unlock(&cache_lock);
    pthread_mutex_unlock(&log_lock);
    sink++;
}

KEEP static void *work(void *is_first)
{
    for (;;) {
        look_up();
        if (is_first)
            refresh_cache();
    }
    return NULL;
}

KEEP static void *await_work(void *unused)
{
    pthread_mutex_lock(&pool_lock);
    for (;;)
        pthread_cond_wait(&pool_has_work, &pool_lock);
    return NULL;
}

static void *keep_logging(void *unused)
{
    while (has_deadlock)
        log_cache_size();
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    has_deadlock = argc > 1;
    for (int i = 0; i < IDLE_WORKERS; i++)
        pthread_create(&thread, NULL, await_work, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&thread, NULL, work, i ? NULL : &thread);
    pthread_create(&thread, NULL, keep_logging, NULL);
    usleep(600000);
    return 0;
}
