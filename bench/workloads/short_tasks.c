/* Does ROUNDS of fixed work, about 0.3 ms each. Every Nth runs in a thread of its own; 0 is none.
 */
#include <pthread.h>
#include <stdlib.h>

static volatile unsigned long sink;

__attribute__((noipa)) static void *work(void *unused)
{
    unsigned long x = sink;
    for (int i = 0; i < 250000; i++)
        x = x * 6364136223846793005UL + 1442695040888963407UL;
    sink = x;
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long every = atol(argv[2]);
    for (long round = atol(argv[1]); round > 0; round--) {
        pthread_t thread;
        if (!every || round % every) {
            work(NULL);
        } else {
            pthread_create(&thread, NULL, work, NULL);
            pthread_join(thread, NULL);
        }
    }
    return 0;
}
