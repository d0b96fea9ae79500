#include "base/workers.h"

#include "base/text.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

size_t usable_cpu_count(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        return (size_t)CPU_COUNT(&cpus);
    return (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

size_t worker_count(size_t usual)
{
    const char *text = getenv("UNCORK_THREADS");
    uint64_t given;
    size_t count = text && parse_u64(text, &given) ? given : usual;
    return MIN(MAX(count, 1), WORKER_LIMIT);
}

struct jobs {
    void (*run)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *work(void *context)
{
    struct jobs *jobs = context;
    for (size_t index; (index = jobs->next++) < jobs->count;)
        jobs->run(jobs->context, index);
    return NULL;
}

void run_in_parallel(size_t workers, size_t count, void (*job)(void *context, size_t index),
                     void *context)
{
    struct jobs jobs = {.run = job, .context = context, .count = count};
    pthread_t threads[WORKER_LIMIT];
    size_t started = 0;
    while (started + 1 < MIN(MIN(workers, count), WORKER_LIMIT) &&
           pthread_create(&threads[started], NULL, work, &jobs) == 0)
        started++;
    work(&jobs);
    while (started)
        pthread_join(threads[--started], NULL);
}

int start_deaf_thread(pthread_t *thread, const pthread_attr_t *attr, void *(*run)(void *),
                      void *context)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int failure = pthread_create(thread, attr, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}
