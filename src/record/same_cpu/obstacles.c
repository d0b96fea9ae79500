#include "record/same_cpu/obstacles.h"

#include "host/privileges.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

enum { YAMA_OFF, YAMA_DESCENDANTS, YAMA_CAPABLE, YAMA_NOBODY };

/* Permission is checked before the address, and nothing is mapped at the last one. */
bool may_read_memory(pid_t tid)
{
    char byte;
    struct iovec local = {.iov_base = &byte, .iov_len = 1};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
    struct iovec nowhere = {.iov_base = (void *)(UINTPTR_MAX / 2), .iov_len = 1};
    return process_vm_readv(tid, &local, 1, &nowhere, 1, 0) >= 0 || errno == EFAULT;
}

/* The level that holds for this process. */
static int64_t yama_scope(const struct host *host)
{
    int64_t scope = host_read_number(host, YAMA_OFF, "/proc/sys/kernel/yama/ptrace_scope");
    return scope < YAMA_NOBODY && privileges_read(host).sys_ptrace ? YAMA_OFF : scope;
}

/* EEVDF came with Linux 6.6. It lets a thread that wakes wait until the running one has had its
 * turn, and only from 6.12 can a thread ask for better. */
static bool has_patient_scheduler(const struct host *host)
{
    char *release = host_read_line(host, "/proc/sys/kernel/osrelease");
    bool is_patient = release && strverscmp(release, "6.6") >= 0 && strverscmp(release, "6.12") < 0;
    free(release);
    return is_patient;
}

static struct obstacle_text explain_refusal(const struct host *host)
{
    if (!may_read_memory(getpid()))
        return (struct obstacle_text){
            .cause = "process_vm_readv() is forbidden, as by a container's seccomp filter",
            .remedy = "allow that call, as with docker run --cap-add SYS_PTRACE"};
    switch (yama_scope(host)) {
    case YAMA_OFF:
        return (struct obstacle_text){
            .cause = "this user may not read the process's memory",
            .remedy = "run as root, and in a container with --cap-add SYS_PTRACE"};
    case YAMA_DESCENDANTS:
        return (struct obstacle_text){
            .cause = "Yama lets uncork read only the memory of programs that it starts",
            .remedy = "give uncork the command, run as root, or: sudo sysctl "
                      "kernel.yama.ptrace_scope=0"};
    case YAMA_CAPABLE:
        return (struct obstacle_text){
            .cause = "Yama lets only root read another process's memory",
            .remedy = "run as root, or: sudo sysctl kernel.yama.ptrace_scope=1"};
    default:
        return (struct obstacle_text){.cause = "Yama lets nobody read another process's memory",
                                      .remedy = "reboot with kernel.yama.ptrace_scope below 3"};
    }
}

struct obstacle_text explain_obstacle(enum same_cpu_obstacle obstacle, const struct host *host)
{
    switch (obstacle) {
    case OBSTACLE_REFUSED:
        return explain_refusal(host);
    case OBSTACLE_CPUS:
        return (struct obstacle_text){
            .cause = "uncork may not run on every CPU that the program does",
            .remedy = "start it in a cpuset or container that has those CPUs"};
    case OBSTACLE_LATE:
        return (struct obstacle_text){
            .cause = has_patient_scheduler(host)
                         ? "the scheduler of Linux 6.6 to 6.11 lets a thread run on after a sample"
                         : "the scheduler let threads run on after their samples, as it does on "
                           "crowded CPUs and for programs of higher priority",
            .remedy =
                "record as root and without nice or chrt, and give -r a priority above that of a "
                "real-time program"};
    default:
        return (struct obstacle_text){
            .cause = "there were too few descriptors, threads or pages of locked memory",
            .remedy = "raise 'ulimit -l', 'ulimit -n' or 'ulimit -u', or give a smaller -m"};
    }
}

enum same_cpu_obstacle foresee_obstacle(const struct host *host, bool *affects_all)
{
    int64_t scope = yama_scope(host);
    *affects_all = !may_read_memory(getpid()) || scope > YAMA_DESCENDANTS;
    return *affects_all || scope == YAMA_DESCENDANTS ? OBSTACLE_REFUSED
           : has_patient_scheduler(host)             ? OBSTACLE_LATE
                                                     : OBSTACLE_NONE;
}
