/* Notices a program that confines itself with seccomp, before its filter is in force. The C library
 * has no function for that, so programs and libseccomp go through these two. */
#include "sources/heap/shim/next.h"
#include "sources/heap/shim/syscalls.h"
#include "sources/heap/shim/writer.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

/* Both return the set as it was. libseccomp passes no filter when it only tries a flag. */
static uint32_t expect_filter(const struct sock_fprog *filter)
{
    writer_prepare_for_sandbox();
    return forbid_calls(filter && filter->filter ? calls_forbidden_by(filter) : 0);
}

static uint32_t expect_strict_mode(void)
{
    write_entry(HEAP_ENTRY_START, HEAP_START_CONFINED);
    return forbid_calls(STRICT_MODE);
}

static long settle(uint32_t before, long result)
{
    if (result < 0)
        forbidden_calls = before;
    if (forbidden_calls != before && writer_is_hindered())
        write_entry(HEAP_ENTRY_START, HEAP_START_CONFINED);
    pass_on_forbidden_calls(environ);
    return result;
}

INTERPOSE(int, prctl, (int option, long mode, const void *filter, long fourth, long fifth))
{
    next_find_basics();
    if (option != PR_SET_SECCOMP)
        return next.prctl(option, mode, filter, fourth, fifth);
    uint32_t before = mode == SECCOMP_MODE_STRICT   ? expect_strict_mode()
                      : mode == SECCOMP_MODE_FILTER ? expect_filter(filter)
                                                    : forbidden_calls;
    return (int)settle(before, next.prctl(option, mode, filter, fourth, fifth));
}

static long seccomp(unsigned operation, unsigned flags, const void *filter)
{
    uint32_t before = operation == SECCOMP_SET_MODE_STRICT && !flags ? expect_strict_mode()
                      : operation == SECCOMP_SET_MODE_FILTER         ? expect_filter(filter)
                                                                     : forbidden_calls;
    return settle(before, next.syscall(SYS_seccomp, operation, flags, filter));
}

/* The arguments must not be parameters. The compiler would write the last one back to the stack,
 * where a caller that passes fewer keeps its own variables. */
INTERPOSE(long, syscall, (long number, ...))
{
    void *words[SYSCALL_ARGUMENTS];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(rest, void *);
    va_end(rest);
    next_find_basics();
    if (number == SYS_seccomp)
        return seccomp((uintptr_t)words[0], (uintptr_t)words[1], words[2]);
    return next.syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
