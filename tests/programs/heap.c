/* Allocates in known amounts. The argument chooses how; see main(). Each function that a test looks
 * for is named after what it does. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define SITE static __attribute__((noipa))
#define KB ((size_t)1024)
#define MB (1024 * KB)
#define MAPPED (64 * KB) /* a whole number of pages everywhere */
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define WRITABLE (PROT_READ | PROT_WRITE)

static void *volatile kept;

#define KEEPS(name, allocation)     \
    SITE void *name(void)           \
    {                               \
        void *block = (allocation); \
        kept = block;               \
        return block;               \
    }

KEEPS(by_malloc, malloc(1001))
KEEPS(by_calloc, calloc(2, 501))
KEEPS(by_realloc, realloc(malloc(7), 100003))
KEEPS(by_reallocarray, reallocarray(malloc(7), 4, 251))
KEEPS(by_aligned_alloc, aligned_alloc(64, 1088))
KEEPS(by_memalign, memalign(128, 1006))
KEEPS(by_valloc, valloc(1007))
KEEPS(by_strdup, strdup("0123456789"))
KEEPS(by_mmap, mmap(NULL, 3 * MAPPED, WRITABLE, ANONYMOUS, -1, 0))
KEEPS(only_reserves, mmap(NULL, 64 * MB, PROT_NONE, ANONYMOUS, -1, 0))
KEEPS(is_freed, malloc(5000))
KEEPS(is_freed_by_other_thread, malloc(6000))
KEEPS(fails_to_grow, malloc(1008))
KEEPS(is_partly_unmapped, mmap(NULL, 8 * MAPPED, WRITABLE, ANONYMOUS, -1, 0))
KEEPS(by_mremap,
      mremap(mmap(NULL, MAPPED, WRITABLE, ANONYMOUS, -1, 0), MAPPED, 5 * MAPPED, MREMAP_MAYMOVE))
KEEPS(in_child, malloc(2001))
KEEPS(before_exec, malloc(2002))
KEEPS(after_exec, malloc(2003))
KEEPS(in_thread, malloc(2004))
KEEPS(in_coroutine, malloc(2005))
KEEPS(at_depth, malloc(2006))
KEEPS(makes_peak, malloc(30 * MB))
KEEPS(leaks_small, malloc(100))
KEEPS(leaks_large, malloc(20 * KB))
KEEPS(churns, malloc(1000))
KEEPS(early, malloc(MB))
KEEPS(late, malloc(2 * MB))
KEEPS(is_held_for_a_while, malloc(4 * MB))
KEEPS(in_handler, mmap(NULL, MAPPED, WRITABLE, ANONYMOUS, -1, 0))

SITE void by_posix_memalign(void)
{
    void *block;
    kept = posix_memalign(&block, 32, 1005) ? NULL : block;
}

SITE void commits(char *reserved, size_t size)
{
    kept = mprotect(reserved, size, WRITABLE) ? NULL : reserved;
}

SITE void commits_again(char *reserved, size_t size)
{
    kept = mprotect(reserved, size, WRITABLE) ? NULL : reserved;
}

/* Leaves 2 parts to the first of those, and 3 to the second. */
static void grow_and_shrink_arena(void)
{
    char *arena = only_reserves();
    commits(arena, 4 * MAPPED);
    mprotect(arena + MAPPED, MAPPED, PROT_NONE);
    munmap(arena + 3 * MAPPED, 2 * MAPPED);
    commits_again(arena, 3 * MAPPED);
    commits_again(arena + 5 * MAPPED, 2 * MAPPED);
}

static void *free_and_allocate(void *block)
{
    free(block);
    return in_thread();
}

static void allocate_in_coroutine(void)
{
    static char stack[64 * KB];
    ucontext_t outer;
    ucontext_t inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, (void (*)(void))in_coroutine, 0);
    swapcontext(&outer, &inner);
}

SITE int descend(int depth)
{
    volatile char frame[1000];
    frame[0] = (char)depth;
    return (depth ? descend(depth - 1) : !at_depth()) + frame[0];
}

static void use_every_function(void)
{
    by_malloc(), by_calloc(), by_realloc(), by_reallocarray(), by_posix_memalign();
    by_aligned_alloc(), by_memalign(), by_valloc(), by_strdup();
    by_mmap(), by_mremap(), grow_and_shrink_arena();
    free(is_freed());
    free(makes_peak());
    volatile size_t too_much = (size_t)1 << 62;
    kept = realloc(fails_to_grow(), too_much);
    char *mapped = is_partly_unmapped();
    munmap(mapped + MAPPED, 2 * MAPPED);
    kept = mmap(mapped + 6 * MAPPED, MAPPED, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0);

    pthread_t thread;
    pthread_create(&thread, NULL, free_and_allocate, is_freed_by_other_thread());
    pthread_join(thread, NULL);
    allocate_in_coroutine();
    descend(300);
}

static void fork_and_exec(char *program)
{
    void *inherited = by_malloc();
    if (!fork()) {
        free(inherited);
        in_child();
        _exit(0);
    }
    wait(NULL);
    if (!fork()) {
        before_exec();
        execv(program, (char *[]){program, "execed", NULL});
    }
    wait(NULL);
}

/* Each child says its arguments and a variable. */
static void exec_with_lists(void)
{
    const char *script = "echo $0 $1 $GIVEN >&2";
    for (int form = 0; form < 3; form++) {
        if (fork())
            wait(NULL);
        else if (form == 0)
            execl("/bin/sh", "sh", "-c", script, "execl", "a", NULL);
        else if (form == 1)
            execlp("sh", "sh", "-c", script, "execlp", "b", NULL);
        else
            execle("/bin/sh", "sh", "-c", script, "execle", NULL,
                   (char *[]){"GIVEN=c", getenv("LD_PRELOAD") - strlen("LD_PRELOAD="), NULL});
    }
}

/* In each round it leaks 100 KB in small blocks and 20 KB in a large one, and churns 1000 KB. */
static void leak(int rounds)
{
    while (rounds--) {
        for (int i = 0; i < 1024; i++) {
            leaks_small();
            free(churns());
        }
        leaks_large();
    }
}

/* Holds 2000 KB all along, and replaces all of it in each round. */
static void turn_over(int rounds)
{
    static void *held[2048];
    for (int i = 0; i < 2048 * rounds; i++) {
        free(held[i % 2048]);
        held[i % 2048] = churns();
    }
    for (int i = 0; i < 2048; i++)
        free(held[i]);
}

static void on_timer(int signal)
{
    munmap(in_handler(), MAPPED);
}

/* Fails if errno changes. */
static int allocate_under_signals(int count)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (count--) {
        errno = EDOM;
        free(churns());
        if (errno != EDOM)
            return 1;
    }
    return 0;
}

/* Does what each line of its input says, and answers it. */
static void obey(char *program)
{
    void *held = NULL;
    for (char line[32]; fgets(line, sizeof line, stdin); puts("done"), fflush(stdout)) {
        if (!strcmp(line, "early\n"))
            early(), held = is_held_for_a_while();
        else if (!strcmp(line, "late\n"))
            late(), free(held), held = NULL;
        else if (!strcmp(line, "child\n"))
            fork_and_exec(program);
        else if (!strcmp(line, "lists\n"))
            exec_with_lists();
        else if (!strcmp(line, "flood\n"))
            leak(200);
    }
}

int main(int count, char **words)
{
    const char *mode = words[1];
    int number = count > 2 ? atoi(words[2]) : 0;
    if (!strcmp(mode, "all")) {
        use_every_function();
    } else if (!strcmp(mode, "fork")) {
        fork_and_exec(words[0]);
    } else if (!strcmp(mode, "execed")) {
        after_exec();
    } else if (!strcmp(mode, "leak")) {
        leak(number);
    } else if (!strcmp(mode, "churn")) {
        for (long i = 0; i < 1024L * number; i++)
            free(churns());
    } else if (!strcmp(mode, "deep")) {
        while (number--)
            descend(300);
    } else if (!strcmp(mode, "turnover")) {
        turn_over(number);
    } else if (!strcmp(mode, "hoard")) { /* only for a guest, whose memory it uses up */
        for (;;)
            memset(is_held_for_a_while(), 1, 4 * MB);
    } else if (!strcmp(mode, "signals")) {
        return allocate_under_signals(number);
    } else if (!strcmp(mode, "die")) {
        by_malloc();
        raise(number);
    } else if (!strcmp(mode, "phases")) {
        early();
        void *held = is_held_for_a_while();
        usleep(200000);
        free(held);
        late();
    } else {
        obey(words[0]);
    }
    return 0;
}
