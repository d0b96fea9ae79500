#include "sources/heap/shim/syscalls.h"

#include "base/clock.h"
#include "sources/heap/shim/protocol.h"
#include "sources/heap/shim/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>

#if defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#define ARCHITECTURE AUDIT_ARCH_X86_64
#endif

#define ANY 4096 /* stands for an address, a size or a descriptor */
#define AT_CWD ((uint64_t)AT_FDCWD)
#define WRITABLE (PROT_READ | PROT_WRITE)
#define PATIENCE (100 * NS_PER_MS)
#define DIGITS (sizeof HEAP_NOTHING_FORBIDDEN - 1)

/* Every call that the shim makes, as a filter sees it. Each is a bit of the set. */
static const struct seccomp_data own_calls[] = {
    {.nr = SYS_openat, .args = {AT_CWD, ANY, CHANNEL_FLAGS}},
    {.nr = SYS_pread64, .args = {ANY, ANY, sizeof(uint64_t)}},
    {.nr = SYS_close, .args = {ANY}},
    {.nr = SYS_mmap, .args = {0, ANY, WRITABLE, MAP_SHARED, ANY}},
    {.nr = SYS_mmap, .args = {0, ANY, WRITABLE, PRIVATE_MEMORY, -1}},
    {.nr = SYS_munmap, .args = {ANY, ANY}},
    {.nr = SYS_madvise, .args = {ANY, ANY, MADV_WIPEONFORK}},
    {.nr = SYS_madvise, .args = {ANY, ANY, MADV_DONTDUMP}},
    {.nr = SYS_readlinkat, .args = {AT_CWD, ANY, ANY, ANY}},
    {.nr = SYS_faccessat, .args = {AT_CWD, ANY, R_OK}},
    {.nr = SYS_getpid},
    {.nr = SYS_gettid},
    {.nr = SYS_process_vm_readv, .args = {ANY, ANY, 1, ANY, 1}},
    {.nr = SYS_nanosleep, .args = {ANY}},
    {.nr = SYS_sched_yield},
    {.nr = SYS_futex, .args = {ANY, FUTEX_WAKE, 1}},
    {.nr = SYS_futex, .args = {ANY, FUTEX_WAIT, ANY, ANY}},
};

_Atomic uint32_t forbidden_calls;
static _Atomic unsigned calls_under_way;

uint32_t calls_forbidden_by(const struct sock_fprog *filter)
{
    uint32_t calls = 0;
    for (size_t i = 0; i < COUNT_OF(own_calls); i++) {
        struct seccomp_data call = own_calls[i];
        call.arch = ARCHITECTURE;
        calls |= seccomp_allows(filter, &call) ? 0 : BIT(i);
    }
    return calls;
}

/* So is a call that the table lacks, which the tests will then notice. */
bool is_forbidden(long number)
{
    uint32_t calls = 0;
    for (size_t i = 0; i < COUNT_OF(own_calls); i++)
        calls |= own_calls[i].nr == number ? BIT(i) : 0;
    return !calls || calls & forbidden_calls;
}

static long enter_kernel(long number, const long arguments[SYSCALL_ARGUMENTS])
{
    long result = -ENOSYS;
#if defined(__x86_64__)
    __asm__ volatile("mov 24(%1), %%r10; mov 32(%1), %%r8; mov 40(%1), %%r9; syscall"
                     : "=a"(result)
                     : "r"(arguments), "0"(number), "D"(arguments[0]), "S"(arguments[1]),
                       "d"(arguments[2])
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("ldp x0, x1, [%1]; ldp x2, x3, [%1, 16]; ldp x4, x5, [%1, 32]\n"
                     "mov x8, %2; svc 0; mov %0, x0"
                     : "=r"(result)
                     : "r"(arguments), "r"(number)
                     : "x0", "x1", "x2", "x3", "x4", "x5", "x8", "memory");
#endif
    return result;
}

long make_syscall(long number, const long arguments[SYSCALL_ARGUMENTS])
{
    calls_under_way++;
    long result = is_forbidden(number) ? -EPERM : enter_kernel(number, arguments);
    calls_under_way--;
    return result;
}

uint32_t forbid_calls(uint32_t calls)
{
    uint32_t before = atomic_fetch_or(&forbidden_calls, calls);
    /* Another thread may be past its check. After a fork the count can stay up for ever. */
    uint64_t deadline = calls & ~before ? monotonic_ns() + PATIENCE : 0;
    while (deadline && calls_under_way && monotonic_ns() < deadline)
        continue;
    return before;
}

void *map_directly(size_t size, int flags, int fd)
{
    long address = own_syscall(SYS_mmap, NULL, size, WRITABLE, flags, fd);
    return address < 0 ? NULL : (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* In place, since nothing may be allocated after a vfork. */
void pass_on_forbidden_calls(char *const *environment)
{
    static const char name[] = HEAP_CHANNEL_VARIABLE "=";
    uint32_t calls = forbidden_calls;
    for (; calls && environment && *environment; environment++) {
        if (strncmp(*environment, name, strlen(name)) != 0)
            continue;
        char *digits = *environment + strlen(name);
        for (size_t i = 0; i < DIGITS && digits[i]; i++)
            digits[i] = "0123456789abcdef"[calls >> 4 * (DIGITS - 1 - i) & 0xf];
    }
}

void inherit_forbidden_calls(void)
{
    forbidden_calls |= (uint32_t)strtoul(getenv(HEAP_CHANNEL_VARIABLE) ?: "", NULL, 16);
}
