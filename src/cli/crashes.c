#include "cli/crashes.h"

#include "base/io.h"
#include "cli/command.h"
#include "perfdata/tracing.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static struct sigaction earlier[NSIG];

/* Recordings and binaries are mapped, and another process may cut one short meanwhile. What is gone
 * then reads as zeros, which every reader takes for damage. */
static bool replace_lost_page(char *address)
{
    size_t page_size = (size_t)getpagesize();
    return mmap(address - (uintptr_t)address % page_size, page_size, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static void handle(int number, siginfo_t *info, void *context)
{
    static const char message[] =
        "uncork: the recording is damaged: libtraceevent crashed on a tracepoint's format\n";
    if (number == SIGBUS && info->si_code == BUS_ADRERR && replace_lost_page(info->si_addr))
        return;
    if (tracing_follows_format) {
        write_all(STDERR_FILENO, message, sizeof message - 1);
        _exit(STATUS_FAILURE);
    }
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
