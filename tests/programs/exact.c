/* exact THREADS CHILDREN N [wait]
 *
 * The main thread, each other thread and each child write to `watched`, call hit(), call getppid()
 * and touch a fresh page, N times each. With `wait`, the threads exist before any of that starts,
 * and it starts at a line on stdin. Build it without PIE, so that nm gives the addresses. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_THREADS 512

volatile int watched;
static long times;
static pthread_barrier_t gate;

__attribute__((noipa)) void hit(void)
{
    watched = 1;
}

static void work(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *pages = mmap(NULL, (size_t)times * page + 1, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < times; i++) {
        hit();
        syscall(SYS_getppid);
        pages[(size_t)i * page] = 1;
    }
}

static void *run_thread(void *unused)
{
    pthread_barrier_wait(&gate);
    work();
    return NULL;
}

int main(int argc, char **argv)
{
    long threads = strtol(argv[1], NULL, 10);
    long children = strtol(argv[2], NULL, 10);
    times = strtol(argv[3], NULL, 10);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);

    pthread_t started[MOST_THREADS];
    pthread_barrier_init(&gate, NULL, (unsigned)threads + 1);
    for (long i = 0; i < threads; i++)
        pthread_create(&started[i], NULL, run_thread, NULL);
    if (argc > 4) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    pthread_barrier_wait(&gate);
    for (long i = 0; i < children; i++) {
        if (fork() == 0) {
            work();
            _exit(0);
        }
    }
    work();
    for (long i = 0; i < threads; i++)
        pthread_join(started[i], NULL);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
