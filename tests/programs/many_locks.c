/* The main thread holds some locks for half a second, while threads wait for each. Then another
 * waits at a barrier's second round. Usage: many_locks LOCKS WAITERS_FOR_EACH */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREAD_LIMIT 256

static pthread_mutex_t *_Atomic locks[THREAD_LIMIT];
static pthread_barrier_t all_held, rounds;

static void *wait_for(void *place)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_t *_Atomic *lock = place;
    if (!*lock)
        *lock = &own;
    pthread_barrier_wait(&all_held);
    pthread_barrier_wait(&all_held);
    pthread_mutex_lock(*lock);
    pthread_mutex_unlock(*lock);
    *lock = *lock == &own ? NULL : *lock;
    return NULL;
}

static void *meet_twice(void *unused)
{
    pthread_barrier_wait(&rounds);
    pthread_barrier_wait(&rounds);
    return NULL;
}

static pthread_mutex_t *after_a_hole(void)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    munmap(pages, page);
    return (pthread_mutex_t *)(pages + page);
}

int main(int count, char **arguments)
{
    long lock_count = strtol(arguments[1], NULL, 10);
    long thread_count = lock_count * strtol(arguments[2], NULL, 10);
    pthread_t threads[THREAD_LIMIT];
    pthread_t other;
    locks[0] = after_a_hole();
    pthread_barrier_init(&all_held, NULL, (unsigned)thread_count + 1);
    pthread_barrier_init(&rounds, NULL, 2);
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, wait_for, &locks[i % lock_count]);
    pthread_barrier_wait(&all_held);
    for (long i = 0; i < lock_count; i++)
        pthread_mutex_lock(locks[i]);
    pthread_barrier_wait(&all_held);
    pthread_create(&other, NULL, meet_twice, NULL);
    pthread_barrier_wait(&rounds);
    usleep(500000);
    pthread_barrier_wait(&rounds);
    for (long i = 0; i < lock_count; i++)
        pthread_mutex_unlock(locks[i]);
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
