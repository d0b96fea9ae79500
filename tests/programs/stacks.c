/* stacks SHAPE MILLISECONDS: spins in spin() for that much CPU time, under a stack of that shape.
 *
 * plain   main > spin
 * buffer  under a large local buffer that is only partly used
 * family  in a thread, in a child and in main, each under a function of its own
 * locked  as plain, after printing "ready" and reading a line */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static volatile unsigned long sink;
static long milliseconds;

KEEP static void spin(void)
{
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds) {
        for (unsigned long i = 0, x = sink; i < 200000; i++)
            sink = x = x * 6364136223846793005UL + 1;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

KEEP static void under_buffer(void)
{
    volatile char buffer[48 * 1024];
    buffer[0] = 1;
    spin();
    sink += buffer[0];
}

KEEP static void *in_thread(void *unused)
{
    spin();
    return NULL;
}

KEEP static void in_child(void)
{
    spin();
    _exit(0);
}

int main(int argc, char **argv)
{
    milliseconds = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "buffer") == 0) {
        under_buffer();
    } else if (strcmp(argv[1], "family") == 0) {
        if (fork() == 0)
            in_child();
        pthread_t thread;
        pthread_create(&thread, NULL, in_thread, NULL);
        spin();
        pthread_join(thread, NULL);
        wait(NULL);
    } else {
        if (strcmp(argv[1], "locked") == 0) {
            puts("ready");
            fflush(stdout);
            getchar();
        }
        spin();
    }
    return 0;
}
