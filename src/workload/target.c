#include "workload/target.h"

#include "base/io.h"
#include "events/open.h"
#include "workload/attach.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void target_options_free(struct target_options *options)
{
    vec_for_each (name, &options->cgroups)
        free(*name);
    vec_free(&options->cgroups);
    vec_free(&options->pids);
    vec_free(&options->tids);
    vec_free(&options->cpus);
}

static bool names_cpus(const struct target_options *options)
{
    return options->all_cpus || options->cpus.count || options->cgroups.count;
}

enum target_kind target_kind_of(const struct target_options *options, bool has_command)
{
    if (options->pids.count)
        return TARGET_PROCESSES;
    if (options->tids.count)
        return TARGET_THREADS;
    if (options->has_uid)
        return TARGET_USER;
    return names_cpus(options) || !has_command ? TARGET_CPUS : TARGET_COMMAND;
}

static bool check_cpus(const cpu_set *cpus, const struct host *host, struct error *error)
{
    cpu_set online = {0};
    bool valid = !cpus->count || cpus_online(&online, host, error);
    vec_for_each (cpu, cpus)
        if (valid && !cpus_contain(&online, *cpu))
            valid = fail(error, "CPU %d is not online; lscpu lists those that are", *cpu);
    vec_free(&online);
    return valid;
}

static bool assign_cgroups(const struct target_options *options, struct event_list *events,
                           struct error *error)
{
    size_t count = options->cgroups.count;
    vec_for_each (event, &events->all) {
        size_t index = count == 1 ? 0 : event->origin;
        if (index < count && *options->cgroups.items[index])
            event->cgroup = arena_strdup(&events->arena, options->cgroups.items[index]);
        const char *leaders = events->all.items[event->leader].cgroup;
        if (event->cgroup && (!leaders || strcmp(event->cgroup, leaders) != 0))
            return fail(error, "the events of a group must be in one cgroup");
        event->cgroup = leaders;
    }
    return count <= MAX(events->origins, 1) ||
           fail(error, "-G names %zu cgroups for %zu events; give one for all, or one for each",
                count, events->origins);
}

bool target_prepare_events(const struct target_options *options, enum target_kind kind,
                           struct event_list *events, const struct host *host, struct error *error)
{
    vec_for_each (event, &events->all) {
        event->cpu_wide |= kind == TARGET_CPUS;
        if (!(event->given & GIVEN_INHERIT))
            event->attr.inherit = !options->no_inherit;
    }
    if (options->pids.count && options->tids.count)
        return fail(error, "give either -p or -t");
    if (options->descendants && options->tids.count)
        return fail(error, "--descendants follows processes: give -p, not -t");
    if (kind != TARGET_CPUS && options->cgroups.count)
        return fail(error, "-G measures a cgroup on whole CPUs, so it excludes -p, -t, -u and -w");
    return check_cpus(&options->cpus, host, error) && assign_cgroups(options, events, error);
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* A thread has no pidfd before Linux 6.9, but an event with a ring hangs up when its thread ends.
 */
static struct lifeline lifeline_of_thread(pid_t tid)
{
    struct perf_event_attr attr = dummy_attr();
    struct lifeline lifeline = {.fd = attr_open(&attr, place_of_thread(tid))};
    if (lifeline.fd < 0)
        return lifeline;
    lifeline.page = mmap(NULL, page_size(), PROT_READ, MAP_SHARED, lifeline.fd, 0);
    if (lifeline.page == MAP_FAILED)
        close_fd(&lifeline.fd);
    return lifeline;
}

static bool contains(const pid_vec *pids, pid_t pid)
{
    vec_for_each (other, pids)
        if (*other == pid)
            return true;
    return false;
}

static bool follow(struct target *target, pid_t id, const struct host *host, struct error *error)
{
    bool whole = target->kind == TARGET_PROCESSES;
    struct thread_status status;
    if (!thread_read_status(host, id, &status)) {
        error_set(error, ESRCH, "there is no %s %d", whole ? "process" : "thread", id);
        return false;
    }
    if (!contains(&target->pids, status.pid))
        vec_push(&target->pids, status.pid);

    struct lifeline lifeline = {.fd = whole ? (int)syscall(SYS_pidfd_open, status.pid, 0) : -1};
    if (lifeline.fd < 0)
        lifeline = lifeline_of_thread(whole ? status.pid : id);
    if (lifeline.fd >= 0)
        vec_push(&target->lifelines, lifeline);
    else if (errno != EACCES) /* for which opening the events has a better message */
        return fail_errno(error, "cannot follow %d", id);
    return true;
}

static bool open_running(struct target *target, const struct target_options *options,
                         struct descriptors *set, struct error *error)
{
    const struct host *host = set->options.host;
    if (target->kind == TARGET_USER) {
        processes_of_user(host, options->uid, &target->pids);
        return attach_to_user(set, options->uid, error);
    }
    const pid_vec *ids = target->kind == TARGET_PROCESSES ? &options->pids : &options->tids;
    vec_for_each (id, ids)
        if (!follow(target, *id, host, error))
            return false;
    target->named_count = target->pids.count;
    if (target->kind == TARGET_THREADS)
        return attach_to_threads(set, ids, error);
    if (options->descendants)
        return attach_to_process_trees(set, &target->pids, error);
    if (!options->no_inherit)
        left_out_begin(&target->left_out, host, &target->pids);
    return attach_to_processes(set, &target->pids, error);
}

bool target_open(struct target *target, const struct target_options *options, enum target_kind kind,
                 pid_t command, struct descriptors *set, struct error *error)
{
    *target = (struct target){.kind = kind};
    if (kind == TARGET_CPUS)
        return descriptors_open_cpus(set, &options->cpus, error);
    if (names_cpus(options))
        note(set->options.notes, "-a and -C are ignored: threads are followed on every CPU");

    /* The kernel checks an event against a thread that may end, or be another user's. Opening on
     * this one first tells those failures from the event's own. */
    bool opened = descriptors_open_thread(set, kind == TARGET_COMMAND ? command : getpid(), error);
    if (kind != TARGET_COMMAND) {
        opened = opened && open_running(target, options, set, error);
        descriptors_close_thread(set, getpid());
    }
    return opened && descriptors_open_cpus(set, &(cpu_set){0}, error);
}

void target_drop_lifeline(struct target *target, size_t index)
{
    struct lifeline *lifeline = &target->lifelines.items[index];
    if (lifeline->page)
        munmap(lifeline->page, page_size());
    close(lifeline->fd);
    *lifeline = target->lifelines.items[--target->lifelines.count];
}

void target_close(struct target *target)
{
    while (target->lifelines.count)
        target_drop_lifeline(target, 0);
    vec_free(&target->lifelines);
    vec_free(&target->pids);
    left_out_free(&target->left_out);
}
