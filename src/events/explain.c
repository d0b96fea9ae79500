/* The kernel answers with a handful of errnos, each of which has many causes. */
#include "events/open.h"
#include "host/pmu.h"
#include "host/privileges.h"
#include "host/threads.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/resource.h>
#include <unistd.h>

bool means_unsupported(const struct event *event, int cause)
{
    if (cause == EINVAL)
        return event->attr.type != PERF_TYPE_BREAKPOINT;
    return cause == ENOENT || cause == ENODEV || cause == ENXIO || cause == EOPNOTSUPP;
}

static bool can_open_anything(void)
{
    struct perf_event_attr attr = dummy_attr();
    int fd = attr_open(&attr, place_of_thread(0));
    return fd >= 0 && close(fd) == 0;
}

static void suggest_level(const struct privileges *privileges, const char *what, int level,
                          struct error *error)
{
    error_append(error,
                 "%s needs privileges while kernel.perf_event_paranoid is %d; run as root, or "
                 "after: sudo sysctl kernel.perf_event_paranoid=%d",
                 what, privileges->paranoid, level);
}

static void explain_refusal(const struct event *event, struct event_place place, int cause,
                            const struct host *host, struct error *error)
{
    struct privileges privileges = privileges_read(host);
    struct thread_status thread;
    bool blocked = !can_open_anything();
    bool foreign = place.tid > 0 && thread_read_status(host, place.tid, &thread) &&
                   thread.uid != getuid() && !privileges.perfmon;
    bool insists_on_kernel = event->given & GIVEN_LEVELS && !event->attr.exclude_kernel;

    if (blocked && privileges.seccomp_filter && cause != EACCES)
        error_append(error, "a seccomp filter forbids perf_event_open; start the container with "
                            "--cap-add PERFMON, or with --security-opt seccomp=unconfined");
    else if (cause == ENOSYS)
        error_append(error, "this kernel, or the sandbox around uncork, has no perf events");
    else if (place.tid < 0 && !privileges_allow(&privileges, PARANOID_CPU_WIDE))
        suggest_level(&privileges, "measuring whole CPUs", PARANOID_CPU_WIDE, error);
    else if (blocked && privileges_may_forbid_all(&privileges) &&
             (privileges.perfmon || !insists_on_kernel))
        suggest_level(&privileges, "any measuring", PARANOID_OWN_THREADS, error);
    else if (foreign)
        error_append(error, "thread %d belongs to another user; run as that user or as root",
                     place.tid);
    else if (!event->attr.exclude_kernel && !privileges_allow(&privileges, PARANOID_KERNEL))
        suggest_level(&privileges, "measuring the kernel", PARANOID_KERNEL, error);
    else if (event->attr.type == PERF_TYPE_TRACEPOINT && !privileges_allow(&privileges, -1))
        suggest_level(&privileges, "this tracepoint's data", -1, error);
    else if (!privileges.perfmon)
        error_append(error, "%s; run as root, or see 'uncork doctor'", strerror(cause));
    else
        error_append(error, "%s, despite privileges: the kernel or a security module forbids it",
                     strerror(cause));
}

static bool has_core_pmu(const struct host *host)
{
    struct pmus pmus;
    pmus_read(&pmus, host);
    bool found = pmus.core_count > 0;
    pmus_free(&pmus);
    return found;
}

static void explain_unsupported(const struct event *event, struct event_place place, int cause,
                                const struct host *host, struct error *error)
{
    const struct perf_event_attr *attr = &event->attr;
    bool on_core = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
                   attr->type == PERF_TYPE_RAW;
    int64_t top_rate =
        host_read_number(host, INT64_MAX, "/proc/sys/kernel/perf_event_max_sample_rate");

    if (on_core && !has_core_pmu(host))
        error_append(error, "this machine has no hardware counters, as is usual in a virtual "
                            "machine; 'uncork list' shows what it has");
    else if (attr->freq && attr->sample_freq > (uint64_t)top_rate)
        error_append(error,
                     "the kernel allows at most %lld samples a second; ask for fewer, or raise "
                     "kernel.perf_event_max_sample_rate",
                     (long long)top_rate);
    else if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
        error_append(error, "it cannot record branch stacks on this machine");
    else if (attr->type == PERF_TYPE_BREAKPOINT)
        error_append(error,
                     "the processor cannot watch that; the address must be a multiple of "
                     "the length, which is 1, 2, 4 or 8%s",
                     attr->bp_type == HW_BREAKPOINT_R ? ", and x86 has rw but no r" : "");
    else if (cause == EINVAL && place.group_fd >= 0)
        error_append(error, "it does not fit into its group; make the group smaller, or add :W");
    else if (attr->precise_ip && cause != ENOENT)
        error_append(error, "it cannot be so precise here; use fewer p's, or :P");
    else if (attr->sample_period && cause != ENOENT)
        error_append(error, "its PMU cannot sample it so; 'uncork stat' may be able to count it");
    else if (event->given & (GIVEN_LEVELS | GIVEN_SIDES) && cause != ENOENT)
        error_append(error, "its PMU refuses it; try without modifiers");
    else
        error_append(error, "this machine cannot count it; 'uncork list' shows what it can");
}

void explain_open_failure(const struct event *event, struct event_place place, int cause,
                          const struct host *host, struct error *error)
{
    struct rlimit files = {0};
    *error = (struct error){.code = cause};
    switch (cause) {
    case EACCES:
    case EPERM:
    case ENOSYS:
        explain_refusal(event, place, cause, host, error);
        break;
    case EINVAL:
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case EOPNOTSUPP:
        explain_unsupported(event, place, cause, host, error);
        break;
    case ESRCH:
        error_append(error, "thread %d has ended", place.tid);
        break;
    case EMFILE:
        getrlimit(RLIMIT_NOFILE, &files);
        error_append(error,
                     "each event takes a descriptor for each thread or CPU, and the limit is %llu; "
                     "measure fewer, or raise it with 'ulimit -Hn' as root",
                     (unsigned long long)files.rlim_max);
        break;
    case ENOSPC:
        error_append(error, "the processor has no slot left for it; most have four breakpoints");
        break;
    case EBUSY:
        error_append(error, "another program has its PMU to itself");
        break;
    case EOVERFLOW:
        error_append(error, "the stack depth is above kernel.perf_event_max_stack");
        break;
    default:
        error_append(error, "%s", strerror(cause));
    }
}
