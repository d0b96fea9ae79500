#include "host/privileges.h"

#include "host/threads.h"

#include <limits.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_in_user_namespace(const struct host *host)
{
    /* Only the first namespace maps every id. */
    char *map = host_read(host, "/proc/self/uid_map");
    bool partial = map && !strstr(map, "4294967295");
    free(map);
    return partial;
}

static int64_t read_paranoid(const struct host *host)
{
    return host_read_number(host, INT_MAX, "/proc/sys/kernel/perf_event_paranoid");
}

struct privileges privileges_read(const struct host *host)
{
    int64_t paranoid = read_paranoid(host);
    struct privileges privileges = {
        .has_perf_events = paranoid != INT_MAX,
        .paranoid = (int)paranoid,
        .in_user_namespace = is_in_user_namespace(host),
    };
    char *status = host_read(host, "/proc/self/status");
    if (!status)
        return privileges;
    uint64_t held =
        privileges.in_user_namespace ? 0 : strtoull(status_field(status, "CapEff"), NULL, 16);
    privileges.perfmon = held & (BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN));
    privileges.sys_admin = held & BIT(CAP_SYS_ADMIN);
    privileges.ipc_lock = held & BIT(CAP_IPC_LOCK);
    privileges.sys_ptrace = held & BIT(CAP_SYS_PTRACE);
    privileges.seccomp_filter =
        strtol(status_field(status, "Seccomp"), NULL, 10) == SECCOMP_MODE_FILTER;
    free(status);
    return privileges;
}

bool may_lock_without_limit(const struct host *host)
{
    /* The system call is many times quicker than procfs, and settles it for most users. */
    struct __user_cap_header_struct self = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    bool may_be_capable =
        host->root || syscall(SYS_capget, &self, sets) < 0 || sets[0].effective & BIT(CAP_IPC_LOCK);
    return (may_be_capable && privileges_read(host).ipc_lock) || read_paranoid(host) < 0;
}
