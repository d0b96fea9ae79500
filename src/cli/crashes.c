#include "cli/crashes.h"

#include "base/guarded_call.h"
#include "base/io.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* In CPU time. A sound call takes microseconds. */
#define STALL_LIMIT_MS 400
#define STALL_CHECK_MS 100

static struct sigaction earlier[NSIG];

/* Recordings and binaries are mapped, and another process may cut one short meanwhile. What is gone
 * then reads as zeros, which every reader takes for damage. */
static bool replace_lost_page(char *address)
{
    size_t page_size = (size_t)getpagesize();
    return mmap(address - (uintptr_t)address % page_size, page_size, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static _Noreturn void blame_input(const char *failure)
{
    const char *words[] = {"uncork: the recording is damaged: ", guarded_call.library, failure,
                           guarded_call.input, "\n"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        write_all(STDERR_FILENO, words[i], strlen(words[i]));
    _exit(EXIT_FAILURE);
}

static void handle(int number, siginfo_t *info, void *context)
{
    if (number == SIGBUS && info->si_code == BUS_ADRERR && replace_lost_page(info->si_addr))
        return;
    if (guarded_call.library)
        blame_input(" crashed on ");
    sigaction(number, &earlier[number], NULL);
    /* A fault comes again by itself, and so leaves a true core dump. */
    if (info->si_code <= SI_USER)
        raise(number);
}

void handle_crashes(void)
{
    static const int numbers[] = {SIGBUS, SIGSEGV, SIGFPE};
    static char spare_stack[64 * KIB];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, &earlier[numbers[i]]);
}

/* The kernel gives the timer's signal to the thread that is using the CPU. */
static void check_for_stall(int number)
{
    static _Thread_local uint64_t watched_call, first_seen_ms;
    struct timespec used;
    if (!guarded_call.library || clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) < 0)
        return;
    uint64_t now_ms = (uint64_t)(used.tv_sec * 1000 + used.tv_nsec / 1000000);
    if (watched_call != guarded_call.number) {
        watched_call = guarded_call.number;
        first_seen_ms = now_ms;
    } else if (now_ms - first_seen_ms >= STALL_LIMIT_MS) {
        blame_input(" is past its time limit on ");
    }
}

void handle_stalls(void)
{
    struct timeval period = {.tv_usec = STALL_CHECK_MS * 1000L};
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = check_for_stall, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_interval = period, .it_value = period}, NULL);
}
