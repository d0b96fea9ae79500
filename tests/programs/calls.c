/* Calls functions a known number of times, and knows nothing of uncork. */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static volatile int sink;
static jmp_buf escape;

KEEP void touch(volatile char *page)
{
    *page = 1;
}

KEEP void empty(void)
{
}

KEEP int descend(int depth)
{
    if (depth)
        sink = descend(depth - 1);
    return sink;
}

KEEP void tail(void)
{
    usleep(1000);
}

KEEP void jump_out(int really)
{
    if (really)
        longjmp(escape, 1);
}

KEEP void burn(void)
{
    for (int i = 0; i < 1000000; i++)
        sink++;
}

KEEP void burn_too(void)
{
    for (int i = 0; i < 1000000; i++)
        sink--;
}

KEEP int migrate(volatile char *pages)
{
    cpu_set_t others;
    sched_getaffinity(0, sizeof others, &others);
    CPU_CLR(sched_getcpu(), &others);
    for (size_t i = 0; i < 200; i++) {
        pages[i * getpagesize()] = 1;
        if (i == 100)
            sched_setaffinity(0, sizeof others, &others);
    }
    return 0;
}

#ifdef __x86_64__
__asm__(".type many_exits, @function\nmany_exits:\n.rept 5\ndec %edi\njnz 1f\nret\n1:\n.endr\nret\n"
        ".size many_exits, . - many_exits");
void many_exits(int which);
#else
#define many_exits(which)
#endif

static char *fresh_pages(size_t count)
{
    size_t size = count * (size_t)getpagesize();
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

/* A quarter of all calls. */
static void *work(void *unused)
{
    char *pages = fresh_pages(500);
    for (size_t i = 0; i < 250; i++) {
        touch(pages + 2 * i * getpagesize());
        pages[(2 * i + 1) * getpagesize()] = 1;
        empty();
        many_exits((int)i % 6);
        sink = getppid();
    }
    descend(249);
    return unused;
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    if (strcmp(mode, "burn") == 0) {
        for (int i = 0; i < 100; i++) {
            burn();
            burn_too();
        }
        return 0;
    }
    if (strcmp(mode, "migrate") == 0)
        return migrate(fresh_pages(200));
    if (strcmp(mode, "wait") == 0 && (puts("ready") < 0 || fflush(stdout) || getchar() == EOF))
        return 1;

    pthread_t threads[2];
    pid_t child = fork();
    work(NULL);
    if (child <= 0)
        return child < 0;
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    for (volatile int i = 0; i < 10; i++) {
        tail();
        if (!setjmp(escape))
            jump_out(i < 3);
    }
    return wait(NULL) != child;
}
