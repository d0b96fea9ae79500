/* Marks regions in the way that its first argument names. Built as a shared library too. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <uncork/region.h>

#define KEEP __attribute__((noipa))

static char **arguments;

static void touch(size_t pages)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, pages * page);
}

static void mark(const char *name, size_t pages)
{
    uncork_region_begin(name);
    if (pages)
        touch(pages);
    uncork_region_end(name);
}

void in_library(void)
{
    mark("library", 100);
    uncork_region_end("handed over");
}

static void *nest(void *unused)
{
    touch(1);
    for (int i = 0; i < 50; i++) {
        uncork_region_begin("outer");
        touch(10);
        for (int j = 0; j < 20; j++)
            mark("inner", 2);
        uncork_region_end("outer");
        touch(7);
    }
    return unused;
}

static void nested(void)
{
    pthread_t other;
    pthread_create(&other, NULL, nest, NULL);
    nest(NULL);
    pthread_join(other, NULL);
}

static inline __attribute__((always_inline)) void spin_for_a_millisecond(void)
{
    struct timespec start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 1000000);
}

KEEP static void wanted(void)
{
    spin_for_a_millisecond();
}

KEEP static void unwanted(void)
{
    spin_for_a_millisecond();
}

static void alternate(void)
{
    uncork_region_begin("all");
    for (int i = 0; i < 250; i++) {
        uncork_region_begin("hot");
        wanted();
        uncork_region_end("hot");
        unwanted();
    }
    uncork_region_end("all");
}

static void naps(void)
{
    for (int i = 0; i < 100; i++) {
        uncork_region_begin("nap");
        usleep(i == 7 ? 300000 : 1000);
        uncork_region_end("nap");
    }
}

static void family(void)
{
    uncork_region_begin("parent");
    uncork_region_begin("handed over");
    ((void (*)(void))dlsym(dlopen(arguments[2], RTLD_NOW), "in_library"))();
    if (fork() == 0) {
        mark("child", 200);
        closefrom(3);
        execl(arguments[0], arguments[0], "after-exec", NULL);
    }
    wait(NULL);
    uncork_region_end("parent");
}

static void after_exec(void)
{
    mark("exec", 300);
}

static void *mark_once(void *unused)
{
    mark("brief", 0);
    return unused;
}

static void churn(void)
{
    for (int i = 0; i < 1500; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, mark_once, NULL);
        pthread_join(thread, NULL);
    }
}

static void *mark_and_stay(void *barrier)
{
    mark("crowd", 0);
    pthread_barrier_wait(barrier);
    return NULL;
}

static void crowd(void)
{
    static pthread_barrier_t barrier; /* the threads outlast this call */
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 1031);
    for (int i = 0; i < 1030; i++)
        pthread_create(&thread, NULL, mark_and_stay, &barrier);
    pthread_barrier_wait(&barrier);
}

static void mistakes(void)
{
    char name[1000] = "";
    uncork_region_end("stray");
    mark(memset(name, 'n', sizeof name - 1), 0);
    mark(NULL, 0);
    mark("a,\"b\"\033\n", 0);
    uncork_region_begin("outer");
    uncork_region_begin("forgotten");
    uncork_region_end("outer");
    for (int i = 0; i < 70; i++)
        uncork_region_begin("d");
    for (int i = 0; i < 70; i++)
        uncork_region_end("d");
    uncork_region_begin("last");
    for (int i = 0; i < 5000; i++) {
        snprintf(name, sizeof name, "%d", i);
        mark(name, 0);
    }
}

static void pauses(void)
{
    mark("early", 1000);
    uncork_resume();
    uncork_region_begin("work");
    touch(300);
    uncork_pause();
    touch(1000);
    uncork_resume();
    touch(200);
    uncork_region_end("work");
    uncork_pause();
    touch(1000);
}

/* Sends uncork the signal, and goes on as if nothing had happened. */
static void flood(void)
{
    pid_t uncork = getppid();
    mark("first", 0);
    kill(uncork, (int)strtol(arguments[2], NULL, 10));
    uncork_region_begin("outer");
    for (int i = 0; i < 600000; i++)
        mark("flood", 0);
    uncork_region_end("outer");
    for (int i = 0; i < 1000; i++) {
        uncork_pause();
        uncork_resume();
    }
    puts("survived");
    if (getppid() == uncork)
        kill(uncork, SIGCONT);
}

/* Goes round its ring twice. Each resumption waits for uncork, so nothing is lost. */
static void laps(void)
{
    char name[UNCORK_NAME_LIMIT + 1] = "";
    memset(name, 'l', UNCORK_NAME_LIMIT);
    for (int i = 0; i < 200000; i++) {
        mark(name, 0);
        if (i % 20000 == 0)
            uncork_resume();
    }
}

static void reuse_descriptors(void)
{
    int ends[2];
    mark("before", 0);
    closefrom(3);
    if (pipe(ends) == 0)
        mark("after", 0);
}

/* Fills its slot and ring with seeded noise, in which entries have a plausible size. */
static void scribble(void)
{
    mark("first", 0);
    struct uncork_thread_ *thread = uncork_thread_v1_;
    srandom((unsigned)strtol(arguments[2], NULL, 10));
    for (int round = 0; round < 20; round++) {
        unsigned char *at = thread->ring + thread->slot->head % (thread->ring_size / 2);
        for (int i = 0; i < 48 * 1024; i++)
            at[i] = i % 48 < 2 && i < 40000 ? (i % 48 ? 0 : 48) : random() % (i % 48 < 4 ? 8 : 256);
        thread->slot->head += round % 5 == 4 ? (uint32_t)random() : 48 * 1024;
        usleep(5000);
    }
    memset(thread->channel, 0x5a, thread->table_size);
}

/* The last two differ only in that one has a slash where the other is nested. */
static void slashes(void)
{
    mark("GET /api/v1/users/list", 100);
    uncork_region_begin("GET ");
    mark("/health", 30);
    mark("api", 20);
    uncork_region_end("GET ");
    mark("GET /api", 10);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"nested", nested},
                 {"alternate", alternate},
                 {"naps", naps},
                 {"family", family},
                 {"after-exec", after_exec},
                 {"churn", churn},
                 {"crowd", crowd},
                 {"mistakes", mistakes},
                 {"pauses", pauses},
                 {"flood", flood},
                 {"laps", laps},
                 {"slashes", slashes},
                 {"reuse", reuse_descriptors},
                 {"scribble", scribble}};
    arguments = words;
    for (size_t i = 0; count > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(modes[i].name, words[1]) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
