/* Spins in the main thread, and then in another. */
#include "spin.h"

#include <pthread.h>
#include <stddef.h>

KEPT void *job(void *unused)
{
    start_timer();
    SPIN();
    return NULL;
}

int main(void)
{
    pthread_t thread;
    job(NULL);
    return pthread_create(&thread, NULL, job, NULL) || pthread_join(thread, NULL);
}
