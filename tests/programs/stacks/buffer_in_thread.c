/* A thread that spins under a large buffer which it never uses. */
#include "spin.h"

#include <pthread.h>

KEPT void leaf(void)
{
    SPIN()
    {
    }
}

KEPT void *under_buffer(void *unused)
{
    char buffer[40000];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    leaf();
    STAY();
    return NULL;
}

int main(void)
{
    pthread_t thread;
    start_timer();
    pthread_create(&thread, NULL, under_buffer, NULL);
    return pthread_join(thread, NULL);
}
