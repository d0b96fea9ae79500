/* What libuncork's examples leave out. Each line that it prints is a fact for a test to check. */
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <uncork/uncork.h>

/* The library has functions of these names too. */
int note, intern, xmalloc;

static pthread_barrier_t barrier;

static void touch(size_t pages)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
}

static void *older_thread(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    touch(2000);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, older_thread, NULL);
    pthread_barrier_wait(&barrier);
    struct uncork_event_options one = {sizeof one, .flags = UNCORK_THIS_THREAD};
    struct uncork_event_options sampled = {sizeof one, .period = 100, .flags = UNCORK_CALLCHAINS};
    struct uncork_events *all[] = {uncork_events_open("{page-faults,task-clock}", NULL, NULL),
                                   uncork_events_open("page-faults", &one, NULL),
                                   uncork_events_open("page-faults", &sampled, NULL)};
    for (size_t i = 0; i < 3; i++)
        uncork_events_start(all[i], NULL);
    pthread_barrier_wait(&barrier);
    touch(1000);
    pthread_join(thread, NULL);
    for (size_t i = 0; i < 3; i++)
        uncork_events_stop(all[i], NULL);

    for (size_t i = 0; i < 3; i++)
        printf("%.0f\n",
               uncork_events_read(all[i], NULL) ? uncork_events_count(all[i], 0)->value : -1);
    uint64_t sum = 0;
    for (const struct uncork_record *record; (record = uncork_events_next(all[2]));)
        sum += record->type == PERF_RECORD_SAMPLE && record->chain_length ? record->period : 0;
    printf("%d\n", (int)sum);
    for (size_t i = 0; i < 3; i++)
        uncork_events_close(all[i]);

    one.size = 0;
    printf("%d\n", !uncork_events_open("page-faults", &one, NULL));
    struct uncork_workload *unstarted =
        uncork_workload_prepare((char *[]){"echo", "ran", NULL}, NULL);
    printf("%d\n", uncork_workload_wait(unstarted));
    uncork_workload_close(unstarted);
    return 0;
}
