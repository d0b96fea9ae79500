#include "probes/hold.h"

#include "host/maps.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STOP_AT_EXEC (SIGTRAP | PTRACE_EVENT_EXEC << 8)
#define STOP_AT_SYSCALL (SIGTRAP | 0x80)

static long trace(int request, pid_t pid, uintptr_t address, uintptr_t data)
{
    return syscall(SYS_ptrace, (long)request, (long)pid, address, data);
}

bool hold_prepare(pid_t pid, struct error *error)
{
    if (trace(PTRACE_SEIZE, pid, 0,
              PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL) == 0)
        return true;
    error_set_errno(error, "--region-fn must trace the command while it starts, and cannot");
    error_append(error, "\nSee kernel.yama.ptrace_scope, or start the program and attach with -p.");
    return false;
}

/* Passes signals on. Returns false if it ended instead, and leaves its status to be collected. */
static bool await_stop(pid_t pid, int wanted)
{
    for (;;) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)pid, &info, WEXITED | WSTOPPED | WNOWAIT) < 0 && errno == EINTR)
            continue;
        if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED)
            return false;
        if (info.si_status == wanted)
            return true;
        trace(wanted == STOP_AT_SYSCALL ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0,
              info.si_status < NSIG ? (uintptr_t)info.si_status : 0);
    }
}

/* Moves to the start or the end of a system call, and returns where that was made; or 0. */
static uint64_t step(pid_t pid)
{
    struct __ptrace_syscall_info info = {0};
    if (trace(PTRACE_SYSCALL, pid, 0, 0) == 0 && await_stop(pid, STOP_AT_SYSCALL))
        trace(PTRACE_GET_SYSCALL_INFO, pid, sizeof info, (uintptr_t)&info);
    return info.instruction_pointer;
}

static struct mmap_record mapping_at(const struct function_search *search, uint64_t address)
{
    char *maps = host_read(search->host, "/proc/%d/maps", search->pid);
    struct mmap_record mapping;
    struct mmap_record found = {0};
    for (char *rest = maps; maps && maps_next(&rest, &mapping);)
        if (address - mapping.start < mapping.size)
            found = (struct mmap_record){.start = mapping.start, .size = mapping.size};
    free(maps);
    return found;
}

bool hold_for_functions(struct function_search *search, struct error *error)
{
    if (!await_stop(search->pid, STOP_AT_EXEC))
        return fail(error, "the command ended before its functions could be looked for");
    if (!functions_search(search, error))
        return false;
    /* A static program has no loader beside it. */
    if (!functions_missing(search) || search->searched.values.count < 2)
        return true;

    /* The exec returns into the dynamic loader. Once a system call comes from other code, the
     * loader has finished. */
    struct mmap_record loader = mapping_at(search, step(search->pid));
    while (functions_missing(search) && step(search->pid) - loader.start < loader.size)
        if (!functions_search(search, error))
            return false;
    return true;
}

void hold_end(pid_t pid, bool goes_on)
{
    if (goes_on)
        trace(PTRACE_DETACH, pid, 0, 0);
    else
        kill(pid, SIGKILL);
}
