/* What decides how much this process may measure. */
#pragma once

#include "host/host.h"

struct privileges {
    bool has_perf_events; /* the kernel was built with them */
    int paranoid;         /* kernel.perf_event_paranoid */
    bool perfmon;         /* CAP_PERFMON or CAP_SYS_ADMIN, where it counts: on the host */
    bool sys_admin;       /* CAP_SYS_ADMIN, likewise */
    bool ipc_lock;        /* CAP_IPC_LOCK, likewise */
    bool sys_ptrace;      /* CAP_SYS_PTRACE, likewise */
    bool in_user_namespace;
    bool seccomp_filter;
};

struct privileges privileges_read(const struct host *host);
/* Whether rings count against no limit on locked memory. */
bool may_lock_without_limit(const struct host *host);

/* The highest paranoid level at which an ordinary user may measure each of these. */
enum {
    PARANOID_CPU_WIDE = 0,
    PARANOID_KERNEL = 1,
    PARANOID_OWN_THREADS = 2,
};

static inline bool privileges_allow(const struct privileges *privileges, int level)
{
    return privileges->perfmon || privileges->paranoid <= level;
}

/* Debian and Ubuntu add levels that forbid everything, even with CAP_PERFMON. Other kernels treat
 * those levels as 2, so the only way to know is to try. */
static inline bool privileges_may_forbid_all(const struct privileges *privileges)
{
    return privileges->paranoid > PARANOID_OWN_THREADS && !privileges->sys_admin;
}
