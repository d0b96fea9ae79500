/* The kernel answers with a handful of errnos, each of which has many causes. */
#include "events/open.h"
#include "host/pmu.h"
#include "host/privileges.h"
#include "host/threads.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/resource.h>
#include <unistd.h>

bool means_unsupported(const struct event *event, int code)
{
    if (code == EINVAL)
        return event->attr.type != PERF_TYPE_BREAKPOINT;
    return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP;
}

static bool can_open_anything(void)
{
    struct perf_event_attr attr = dummy_attr();
    int fd = attr_open(&attr, place_of_thread(0));
    return fd >= 0 && close(fd) == 0;
}

static void suggest_level(const struct privileges *privileges, const char *what, int level,
                          int code, struct error *error)
{
    error_set(error, code, "%s needs privileges while kernel.perf_event_paranoid is %d", what,
              privileges->paranoid);
    error_add_remedy(error, "run as root, or after: sudo sysctl kernel.perf_event_paranoid=%d",
                     level);
}

static void explain_refusal(const struct event *event, struct event_place place, int code,
                            const struct host *host, struct error *error)
{
    struct privileges privileges = privileges_read(host);
    struct thread_status thread;
    bool blocked = !can_open_anything();
    bool foreign = place.tid > 0 && thread_read_status(host, place.tid, &thread) &&
                   thread.uid != getuid() && !privileges.perfmon;
    bool insists_on_kernel = event->given & GIVEN_LEVELS && !event->attr.exclude_kernel;

    if (blocked && privileges.seccomp_filter && code != EACCES) {
        error_set(error, code, "a seccomp filter forbids perf_event_open");
        error_add_remedy(
            error,
            "start the container with --cap-add PERFMON, or with --security-opt seccomp=unconfined");
    } else if (code == ENOSYS) {
        error_set(error, code, "this kernel, or the sandbox around uncork, has no perf events");
    } else if (place.tid < 0 && !privileges_allow(&privileges, PARANOID_CPU_WIDE)) {
        suggest_level(&privileges, "measuring whole CPUs", PARANOID_CPU_WIDE, code, error);
    } else if (blocked && privileges_may_forbid_all(&privileges) &&
               (privileges.perfmon || !insists_on_kernel)) {
        suggest_level(&privileges, "any measuring", PARANOID_OWN_THREADS, code, error);
    } else if (foreign) {
        error_set(error, code, "thread %d belongs to another user", place.tid);
        error_add_remedy(error, "run as that user or as root");
    } else if (!event->attr.exclude_kernel && !privileges_allow(&privileges, PARANOID_KERNEL)) {
        suggest_level(&privileges, "measuring the kernel", PARANOID_KERNEL, code, error);
    } else if (event->attr.type == PERF_TYPE_TRACEPOINT && !privileges_allow(&privileges, -1)) {
        suggest_level(&privileges, "this tracepoint's data", -1, code, error);
    } else if (!privileges.perfmon) {
        error_set(error, code, "%s", strerror(code));
        error_add_remedy(error, "run as root, or see 'uncork doctor'");
    } else {
        error_set(error, code, "%s, despite privileges: the kernel or a security module forbids it",
                  strerror(code));
    }
}

static bool has_core_pmu(const struct host *host)
{
    struct pmus pmus;
    pmus_read(&pmus, host);
    bool found = pmus.core_count > 0;
    pmus_free(&pmus);
    return found;
}

static void explain_unsupported(const struct event *event, struct event_place place, int code,
                                const struct host *host, struct error *error)
{
    const struct perf_event_attr *attr = &event->attr;
    bool on_core = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
                   attr->type == PERF_TYPE_RAW;
    int64_t top_rate =
        host_read_number(host, INT64_MAX, "/proc/sys/kernel/perf_event_max_sample_rate");

    if (on_core && !has_core_pmu(host)) {
        error_set(error, code,
                  "this machine has no hardware counters, as is usual in a virtual machine");
        error_add_remedy(error, "'uncork list' shows what it has");
    } else if (attr->freq && attr->sample_freq > (uint64_t)top_rate) {
        error_set(error, code, "the kernel allows at most %lld samples a second",
                  (long long)top_rate);
        error_add_remedy(error, "ask for fewer, or raise kernel.perf_event_max_sample_rate");
    } else if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
        error_set(error, code, "it cannot record branch stacks on this machine");
    } else if (attr->type == PERF_TYPE_BREAKPOINT) {
        error_set(error, code, "the processor cannot watch that");
        error_add_remedy(error,
                         "the address must be a multiple of the length, which is 1, 2, 4 or 8%s",
                         attr->bp_type == HW_BREAKPOINT_R ? ", and x86 has rw but no r" : "");
    } else if (code == EINVAL && place.group_fd >= 0) {
        error_set(error, code, "it does not fit into its group");
        error_add_remedy(error, "make the group smaller, or add :W");
    } else if (attr->precise_ip && code != ENOENT) {
        error_set(error, code, "it cannot be so precise here");
        error_add_remedy(error, "use fewer p's, or :P");
    } else if (attr->sample_period && code != ENOENT) {
        error_set(error, code, "its PMU cannot sample it so");
        error_add_remedy(error, "'uncork stat' may be able to count it");
    } else if (event->given & (GIVEN_LEVELS | GIVEN_SIDES) && code != ENOENT) {
        error_set(error, code, "its PMU refuses it");
        error_add_remedy(error, "try without modifiers");
    } else {
        error_set(error, code, "this machine cannot count it");
        error_add_remedy(error, "'uncork list' shows what it can");
    }
}

void explain_open_failure(const struct event *event, struct event_place place, int code,
                          const struct host *host, struct error *error)
{
    struct rlimit files = {0};
    switch (code) {
    case EACCES:
    case EPERM:
    case ENOSYS:
        explain_refusal(event, place, code, host, error);
        break;
    case EINVAL:
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case EOPNOTSUPP:
        explain_unsupported(event, place, code, host, error);
        break;
    case ESRCH:
        error_set(error, code, "thread %d has ended", place.tid);
        break;
    case EMFILE:
        getrlimit(RLIMIT_NOFILE, &files);
        error_set(error, code,
                  "each event takes a descriptor for each thread or CPU, and the limit is %llu",
                  (unsigned long long)files.rlim_max);
        error_add_remedy(error, "measure fewer, or raise it with 'ulimit -Hn' as root");
        break;
    case ENOSPC:
        error_set(error, code, "the processor has no slot left for it");
        error_add_remedy(error, "most have four breakpoints");
        break;
    case EBUSY:
        error_set(error, code, "another program has its PMU to itself");
        break;
    case EOVERFLOW:
        error_set(error, code, "the stack depth is above kernel.perf_event_max_stack");
        break;
    default:
        error_set(error, code, "%s", strerror(code));
    }
}
