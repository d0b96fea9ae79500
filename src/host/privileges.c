#include "host/privileges.h"

#include "host/threads.h"

#include <limits.h>
#include <linux/capability.h>
#include <linux/seccomp.h>

static bool is_in_user_namespace(const struct host *host)
{
    /* Only the first namespace maps every id. */
    char *map = host_read(host, "/proc/self/uid_map");
    bool partial = map && !strstr(map, "4294967295");
    free(map);
    return partial;
}

struct privileges privileges_read(const struct host *host)
{
    int64_t paranoid = host_read_number(host, INT_MAX, "/proc/sys/kernel/perf_event_paranoid");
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
    privileges.seccomp_filter =
        strtol(status_field(status, "Seccomp"), NULL, 10) == SECCOMP_MODE_FILTER;
    free(status);
    return privileges;
}
