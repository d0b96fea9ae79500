/* 200 threads that each work for about a millisecond and then sleep for about a third of a second.
 * They share a lock. Usage: crowd ROUNDS */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS 200

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long sink;
static long rounds;

static void compute(int steps)
{
    volatile unsigned long own = 0;
    for (int i = 0; i < steps; i++)
        own += i;
}

static void *work(void *seed)
{
    for (long round = 0; round < rounds; round++) {
        usleep(200000 + rand_r(seed) % 200000);
        compute(1000000);
        pthread_mutex_lock(&lock);
        compute(20000);
        sink++;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static pthread_t threads[THREADS];
    static unsigned seeds[THREADS];
    rounds = strtol(argv[1], NULL, 10);
    for (unsigned i = 0; i < THREADS; i++) {
        seeds[i] = i;
        pthread_create(&threads[i], NULL, work, &seeds[i]);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
