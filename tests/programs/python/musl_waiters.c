/* Built with musl. Prints for each of its threads whether it is found to wait for one condition. */
#include "sources/waits/musl_condition.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define THREADS 4

static pthread_cond_t conditions[2];
static _Atomic long tids[THREADS];

static void *wait_for_ever(void *tid)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    *(_Atomic long *)tid = syscall(SYS_gettid);
    for (;;)
        pthread_cond_wait(&conditions[tid == &tids[1]], &mutex);
}

static struct memory_span find_own(void *context, uint64_t address, size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is this process's */
    return (struct memory_span){.address = address, .bytes = {(const uint8_t *)address, size}};
}

static unsigned long futex_of(const _Atomic long *tid)
{
    for (;; usleep(1000)) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%ld/syscall", *tid);
        FILE *file = fopen(path, "r");
        int call = 0;
        unsigned long futex = 0;
        if (!file)
            continue;
        bool is_asleep = fscanf(file, "%d %lx", &call, &futex) == 2 && call == SYS_futex;
        fclose(file);
        if (is_asleep)
            return futex;
    }
}

int main(void)
{
    unsigned long futexes[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, wait_for_ever, (void *)&tids[i]);
        futexes[i] = futex_of(&tids[i]);
    }
    for (int i = 0; i < THREADS; i++)
        printf("%d", musl_condition_has_waiter((struct memory){.find = find_own},
                                               (uintptr_t)conditions, futexes[i]));
}
