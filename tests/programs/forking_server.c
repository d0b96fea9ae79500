/* forking_server MS: a parent that only waits, with a child and a grandchild that are already
 * running when it prints "ready". Each spins for MS milliseconds of CPU time, and at a line on
 * stdin for as long again in a function of its own. The parent prints "done" when they have ended.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

volatile int watched;
static double milliseconds;
static int gate[2], ready[2];

static double used_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void spin(void)
{
    for (double end = used_ms() + milliseconds; used_ms() < end;)
        for (int i = 0; i < 100000; i++)
            watched = i;
}

__attribute__((noipa)) static void serve_in_child(void)
{
    spin();
}

__attribute__((noipa)) static void serve_in_grandchild(void)
{
    spin();
}

static int work(const char *name, void (*serve)(void))
{
    prctl(PR_SET_NAME, name);
    spin();
    close(gate[1]);
    close(ready[1]);
    if (read(gate[0], &(char){0}, 1) < 0)
        return 1;
    serve();
    wait(NULL);
    return 0;
}

int main(int argc, char **argv)
{
    milliseconds = strtod(argv[1], NULL);
    if (pipe(gate) < 0 || pipe(ready) < 0)
        return 1;
    if (fork() == 0)
        return fork() ? work("child", serve_in_child) : work("grandchild", serve_in_grandchild);
    close(ready[1]);
    if (read(ready[0], &(char){0}, 1) < 0)
        return 1;
    puts("ready");
    fflush(stdout);
    getchar();
    close(gate[1]);
    wait(NULL);
    puts("done");
    fflush(stdout);
    getchar();
    return 0;
}
