/* Frames that are hard to unwind or to name. The argument names the function that main calls. */
#include "spin.h"

#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile int one = 1;
static char other_stack[1 << 16];

KEPT void leaf(void)
{
    SPIN();
}

KEPT void with_alloca(void)
{
    USE(alloca(100 * (size_t)one));
    leaf();
    STAY();
}

/* With both, gcc finds the frame through an expression. */
KEPT void realigned(void)
{
    _Alignas(128) char aligned[128];
    USE(aligned);
    USE(alloca(100 * (size_t)one));
    leaf();
    STAY();
}

KEPT void untouched_buffer(void)
{
    char buffer[40000];
    USE(buffer);
    leaf();
    STAY();
}

KEPT __attribute__((cold)) void rarely(void)
{
    leaf();
    STAY();
}

KEPT void with_cold_part(void)
{
    if (one) {
        rarely();
        one = 2;
    }
    one = 3;
}

KEPT _Noreturn void never_returns(void)
{
    leaf();
    exit(0);
}

/* Its return address lies past its end. */
KEPT void ends_in_call(void)
{
    never_returns();
}

KEPT void in_vdso(void)
{
    struct timespec now;
    SPIN() clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT void recurse(int depth)
{
    char buffer[200];
    buffer[0] = 0; /* on arm64 the call touches no stack, so the top could lie in an absent page */
    USE(buffer);
    depth ? recurse(depth - 1) : leaf();
    STAY();
}

KEPT void deep(void)
{
    recurse(200);
    STAY();
}

KEPT void too_deep(void)
{
    recurse(1000);
    STAY();
}

KEPT void handler(int number)
{
    leaf();
    _Exit(0);
}

#ifdef __aarch64__
KEPT void traps_at_once(void)
{
    __asm__("udf 0");
}

void bare_leaf(volatile sig_atomic_t *is_done);
__asm__(".pushsection .text; .type bare_leaf, %function\n"
        "bare_leaf: ldr w1, [x0]; cbz w1, bare_leaf; ret\n"
        ".size bare_leaf, . - bare_leaf; .popsection");

KEPT void calls_assembly(void)
{
    bare_leaf(&time_is_up);
    STAY();
}
#else
KEPT __attribute__((naked)) void traps_at_once(void)
{
    __asm__("ud2");
}
#endif

KEPT void in_handler(void)
{
    sigaction(SIGILL, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    traps_at_once();
    STAY();
}

KEPT void on_alternate_stack(void)
{
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    in_handler();
    STAY();
}

KEPT void *entry(void *unused)
{
    leaf();
    STAY();
    return NULL;
}

KEPT void in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, entry, NULL);
    pthread_join(thread, NULL);
}

KEPT void in_coroutine(void)
{
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, (void (*)(void))entry, 0);
    swapcontext(&caller, &coroutine);
}

KEPT static void chosen(void)
{
    STAY();
}

KEPT static void (*choose(void))(void)
{
    return chosen;
}

void picked(void) __attribute__((ifunc("choose")));

KEPT void through_stubs(void)
{
    unsigned seed = 1;
    SPIN()
    {
        picked();
        rand_r(&seed);
    }
}

KEPT void __internal_name(void)
{
    leaf();
    STAY();
}

void aliased(void) __attribute__((alias("__internal_name")));
void a_weak_alias(void) __attribute__((weak, alias("__internal_name")));

int main(int argc, char **argv)
{
#define CASE(name)                               \
    if (argc > 1 && strcmp(argv[1], #name) == 0) \
    name()
    start_timer();
    CASE(with_alloca);
    CASE(realigned);
    CASE(untouched_buffer);
    CASE(with_cold_part);
    CASE(in_vdso);
    CASE(deep);
    CASE(too_deep);
    CASE(in_handler);
    CASE(on_alternate_stack);
    CASE(in_thread);
    CASE(in_coroutine);
    CASE(through_stubs);
    CASE(aliased);
#ifdef __aarch64__
    CASE(calls_assembly);
#endif
    CASE(ends_in_call);
    return 0;
}
