/* Stacks that the kernel's copy does not hold, with an oracle: root_N only ever leads to leaf_N,
 * and the way between them is the same for all.
 *
 * Usage: outer MODE MILLISECONDS [KILOBYTES]. The mode is deep, holes or signal, joined to any of:
 *   thread    runs in a second thread
 *   counted   calls so many roots, instead of running for so many milliseconds
 *   hidden    forbids reading its memory
 *   restless  changes the root after every leaf, and then makes a system call that can end its turn
 */
#include "spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define FRAME_SIZE 256
#define HOLE_SIZE 16384
#define CALLS_OF_A_ROOT 10

static volatile int root;
static int kilobytes = 250;
static int is_restless;
static long call_limit = -1;
static void (*way)(void);
static unsigned seed = 1;

#define PAIR(n)                                                          \
    KEPT void leaf_##n(void)                                             \
    {                                                                    \
        for (int i = 100000 + rand_r(&seed) % 1000000 + (n); i > 0; i--) \
            STAY();                                                      \
    }                                                                    \
    KEPT void root_##n(void)                                             \
    {                                                                    \
        root = n;                                                        \
        way();                                                           \
        STAY();                                                          \
    }
PAIR(0)
PAIR(1)
PAIR(2)

static void (*const leaves[])(void) = {leaf_0, leaf_1, leaf_2};
static void (*const roots[])(void) = {root_0, root_1, root_2};

KEPT void recurse(int depth)
{
    char buffer[FRAME_SIZE - 16];
    buffer[0] = 0;
    USE(buffer);
    depth ? recurse(depth - 1) : leaves[root]();
    STAY();
}

/* Most of the stack's pages are never touched. */
KEPT void recurse_with_holes(int depth)
{
    char buffer[HOLE_SIZE];
    USE(buffer);
    depth ? recurse_with_holes(depth - 1) : leaves[root]();
    STAY();
}

KEPT void deep(void)
{
    recurse(kilobytes * 1024 / FRAME_SIZE);
    STAY();
}

KEPT void holes(void)
{
    recurse_with_holes(kilobytes * 1024 / HOLE_SIZE);
    STAY();
}

KEPT void handler(int number)
{
    leaves[root]();
    STAY();
}

KEPT void signals(void)
{
    raise(SIGUSR1);
    STAY();
}

KEPT void *run(void *unused)
{
    static char other_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    int chosen = 0;
    for (long calls = 0; !time_is_up && calls != call_limit; calls++) {
        if (is_restless || calls % CALLS_OF_A_ROOT == 0)
            chosen = rand_r(&seed) % 3;
        roots[chosen]();
        if (is_restless)
            clock();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    way = strstr(argv[1], "signal") ? signals : strstr(argv[1], "holes") ? holes : deep;
    is_restless = strstr(argv[1], "restless") != NULL;
    prctl(PR_SET_DUMPABLE, strstr(argv[1], "hidden") == NULL);
    long limit = strtol(argv[2], NULL, 10);
    struct timeval duration = {.tv_sec = limit / 1000, .tv_usec = limit % 1000 * 1000};
    signal(SIGVTALRM, end_spin);
    if (strstr(argv[1], "counted"))
        call_limit = limit;
    else
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = duration}, NULL);
    kilobytes = argc > 3 ? (int)strtol(argv[3], NULL, 10) : kilobytes;
    pthread_t thread;
    if (strstr(argv[1], "thread"))
        return pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL);
    run(NULL);
    return 0;
}
