#include "host/cpu_time.h"

#include "base/clock.h"

#include <stdio.h>
#include <unistd.h>

#define PF_EXITING 0x4

/* The fields of a stat file, as proc(5) numbers them. */
enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_SYSTEM = 15,
    STAT_CHILDREN_USER,
    STAT_CHILDREN_SYSTEM,
    STAT_FIELDS
};

bool thread_read_cpu_time(const struct host *host, pid_t tid, uint64_t *ns)
{
    int64_t counted = host_read_number(host, -1, "/proc/%d/schedstat", tid);
    *ns = (uint64_t)counted;
    return counted >= 0;
}

bool process_read_cpu_time(pid_t pid, uint64_t *ns)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) < 0)
        return false;
    *ns = (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
    return true;
}

bool process_read_stat(const struct host *host, pid_t pid, struct process_stat *stat)
{
    char *text = host_read(host, "/proc/%d/stat", pid);
    char *name = text ? strchr(text, '(') : NULL;
    char *rest = name ? strrchr(name, ')') : NULL;
    bool is_whole = rest && strlen(rest) > strlen(") S");
    if (is_whole) {
        uint64_t fields[STAT_FIELDS];
        uint64_t tick = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
        *rest = 0;
        rest += strlen(") S");
        for (size_t i = STAT_PARENT; i < STAT_FIELDS; i++)
            fields[i] = strtoull(rest, &rest, 10);
        *stat = (struct process_stat){
            .parent = (pid_t)fields[STAT_PARENT],
            .is_exiting = fields[STAT_FLAGS] & PF_EXITING,
            .system_ns = fields[STAT_SYSTEM] * tick,
            .reaped_ns = (fields[STAT_CHILDREN_USER] + fields[STAT_CHILDREN_SYSTEM]) * tick,
        };
        snprintf(stat->name, sizeof stat->name, "%s", name + 1);
    }
    free(text);
    return is_whole;
}
