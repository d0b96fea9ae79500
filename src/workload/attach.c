/* A thread that appears during the attach may have inherited all of the events, some or none,
 * depending on how far its creator had got; and procfs does not say who created it. Opening them
 * on it regardless would count it twice, and passing it over would lose it and its descendants.
 *
 * So the first attempt hopes that no thread appears. If one does, the attach starts again with
 * probes, which tell what each newcomer has inherited. It is complete when a listing of the
 * threads finds nothing to do: every later thread descends from one in that listing. */
#include "workload/attach.h"

#include "base/clock.h"
#include "base/map.h"
#include "host/descendants.h"
#include "workload/inheritance_probe.h"

#include <errno.h>
#include <unistd.h>

#define PATIENCE_NS (3 * NS_PER_S)
#define LONGEST_WAIT_NS (250 * NS_PER_MS)
#define LONGEST_CLONE_NS (200 * NS_PER_US) /* of CPU time */
#define GROUP_RETRIES 100

struct attach {
    struct descriptors *set;
    const struct host *host;
    const pid_vec *pids; /* or NULL for all processes of `uid` */
    uid_t uid;
    pid_vec *trees; /* optional: `pids`, which each listing extends by their descendants */
    size_t named_count;

    struct map tried;  /* the threads that were opened directly, or passed over for good */
    pid_vec unsettled; /* of those, the ones that may still be creating a thread without events */
    struct inheritance_probes *probes; /* NULL in the first attempt */
    size_t opened, refused;
};

enum round { ROUND_CLEAN, ROUND_CHANGED, ROUND_START_AGAIN, ROUND_FAILED };

static void doze(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100 * NS_PER_US}, NULL);
}

static bool open_thread(struct descriptors *set, pid_t tid, struct error *error)
{
    /* When a thread yields to its own child, the kernel swaps their events instead of reloading
     * them. A group's leader may thus have moved by the time that a member wants to join it, or
     * have ended with a thread. */
    for (int retries = GROUP_RETRIES; !descriptors_open_thread(set, tid, error); retries--)
        if ((error->code != EINVAL && error->code != ENODEV) || !retries)
            return false;
    return true;
}

/* Only a process that the user named must be measurable. */
static bool is_named(const struct attach *attach, pid_t tid)
{
    struct thread_status status;
    if (!attach->trees || !thread_read_status(attach->host, tid, &status))
        return attach->pids && !attach->trees;
    for (size_t i = 0; i < attach->named_count; i++)
        if (attach->pids->items[i] == status.pid)
            return true;
    return false;
}

static bool adopt(struct attach *attach, pid_t tid, struct error *error)
{
    map_put_number(&attach->tried, (uint64_t)tid, 1);
    if (attach->probes)
        inheritance_probes_place(attach->probes, tid, PROBE_BEFORE);
    if (!open_thread(attach->set, tid, error)) {
        if (attach->probes)
            inheritance_probes_withdraw(attach->probes, tid);
        bool refused = (error->code == EACCES || error->code == EPERM) && !is_named(attach, tid);
        attach->refused += refused;
        return refused || error->code == ESRCH;
    }
    if (attach->probes)
        inheritance_probes_place(attach->probes, tid, PROBE_AFTER);
    vec_push(&attach->unsettled, tid);
    attach->opened++;
    return true;
}

static void disown(struct attach *attach, pid_t tid)
{
    descriptors_close_thread(attach->set, tid);
    if (attach->probes)
        inheritance_probes_withdraw(attach->probes, tid);
    attach->opened--;
}

/* A thread's events are copied early in clone(), and the new thread shows in procfs late. So wait
 * until each thread that has just got its events has been seen asleep, or has run long enough. */
static void settle(struct attach *attach)
{
    struct progress {
        pid_t tid;
        unsigned readings; /* that differed */
        uint64_t cpu_ns;
    };
    VEC(struct progress) busy = {0};
    vec_for_each (tid, &attach->unsettled)
        vec_push(&busy, (struct progress){.tid = *tid});
    attach->unsettled.count = 0;

    for (uint64_t deadline = monotonic_ns() + LONGEST_WAIT_NS; busy.count;) {
        size_t kept = 0;
        vec_for_each (thread, &busy) {
            struct thread_activity now;
            if (!thread_read_activity(attach->host, thread->tid, &now) || now.at_rest ||
                (thread->readings == 2 && now.cpu_ns > thread->cpu_ns + LONGEST_CLONE_NS))
                continue;
            /* The first reading may be a tick old; the second is the one to measure from. */
            if (!thread->readings || (thread->readings == 1 && now.cpu_ns != thread->cpu_ns))
                *thread = (struct progress){
                    .tid = thread->tid, .readings = thread->readings + 1, .cpu_ns = now.cpu_ns};
            busy.items[kept++] = *thread;
        }
        busy.count = monotonic_ns() < deadline ? kept : 0;
        if (attach->probes)
            inheritance_probes_listen(attach->probes);
        if (busy.count)
            doze();
    }
    vec_free(&busy);
}

/* Probes speak when their thread first runs, so until then silence means nothing. */
static struct inherited_events hear_about(struct attach *attach, pid_t tid)
{
    for (uint64_t deadline = monotonic_ns() + PATIENCE_NS;; doze()) {
        struct inherited_events inherited = inheritance_probes_ask(attach->probes, tid);
        if (inherited.complete)
            return inherited;
        struct thread_activity now;
        bool has_run = !thread_read_activity(attach->host, tid, &now) || now.has_run;
        if (has_run || monotonic_ns() > deadline) {
            inheritance_probes_listen(attach->probes);
            return inheritance_probes_ask(attach->probes, tid);
        }
    }
}

static pid_vec list_threads(const struct attach *attach)
{
    pid_vec of_user = {0};
    if (!attach->pids)
        processes_of_user(attach->host, attach->uid, &of_user);
    if (attach->trees)
        add_descendants(attach->host, attach->trees);
    pid_vec tids = {0};
    vec_for_each (pid, attach->pids ? attach->pids : &of_user)
        if (*pid != getpid())
            threads_of_process(attach->host, *pid, &tids);
    vec_free(&of_user);
    return tids;
}

static enum round meet_newcomer(struct attach *attach, pid_t tid, struct error *error)
{
    if (!attach->probes)
        return ROUND_START_AGAIN;
    struct inherited_events inherited = hear_about(attach, tid);
    if (!inheritance_probes_are_reliable(attach->probes))
        return ROUND_START_AGAIN;
    if (inherited.complete)
        return ROUND_CLEAN;
    if (!inherited.ancestor)
        return adopt(attach, tid, error) ? ROUND_CHANGED : ROUND_FAILED;
    /* The only way to take back a part is to close the original. The next round finds both bare. */
    disown(attach, inherited.ancestor);
    map_remove(&attach->tried, (uint64_t)inherited.ancestor);
    return ROUND_CHANGED;
}

static enum round run_round(struct attach *attach, struct error *error)
{
    bool first = !attach->tried.count && !attach->opened;
    pid_vec tids = list_threads(attach);
    enum round result = ROUND_CLEAN;
    for (size_t i = 0; i < tids.count && result < ROUND_START_AGAIN; i++) {
        if (map_get(&attach->tried, (uint64_t)tids.items[i]).number)
            continue;
        enum round step = !first ? meet_newcomer(attach, tids.items[i], error)
                          : adopt(attach, tids.items[i], error) ? ROUND_CHANGED
                                                                : ROUND_FAILED;
        result = MAX(result, step);
    }
    vec_free(&tids);
    if (attach->probes)
        inheritance_probes_listen(attach->probes);
    bool misled = attach->probes && !inheritance_probes_are_reliable(attach->probes);
    return misled ? MAX(result, ROUND_START_AGAIN) : result;
}

static void start_again(struct attach *attach, bool with_probes)
{
    map_for_each (entry, &attach->tried)
        descriptors_close_thread(attach->set, (pid_t)entry->key);
    map_free(&attach->tried);
    attach->unsettled.count = attach->opened = attach->refused = 0;
    inheritance_probes_free(attach->probes);
    attach->probes = with_probes ? inheritance_probes_new(attach->host) : NULL;
}

static bool is_inherited(const struct event_list *events)
{
    vec_for_each (event, &events->all)
        if (event->attr.inherit && event->accepted && !event->cpu_wide)
            return true;
    return false;
}

static bool converge(struct attach *attach, struct error *error)
{
    if (!is_inherited(attach->set->events))
        return run_round(attach, error) != ROUND_FAILED;

    /* A listing can skip a thread when another ends beside it, so one clean round is no proof. */
    uint64_t deadline = 0;
    for (int clean = 0; clean < 2;) {
        settle(attach);
        enum round result = run_round(attach, error);
        if (result == ROUND_FAILED)
            return false;
        clean = result == ROUND_CLEAN ? clean + 1 : 0;
        deadline = deadline ? deadline : monotonic_ns() + PATIENCE_NS;
        if (!clean && monotonic_ns() > deadline) {
            note(attach->set->options.notes,
                 "threads start faster than they can be attached to, so some may be missed; "
                 "to be sure of all, let uncork start the program");
            start_again(attach, false);
            return run_round(attach, error) != ROUND_FAILED;
        }
        if (result == ROUND_START_AGAIN)
            start_again(attach, true);
    }
    return true;
}

static bool run_attach(struct attach attach, struct error *error)
{
    attach.host = attach.set->options.host;
    bool attached = converge(&attach, error);
    inheritance_probes_free(attach.probes);
    map_free(&attach.tried);
    vec_free(&attach.unsettled);
    if (attached && attach.refused)
        note(attach.set->options.notes, "%zu threads are left out, which only root may measure",
             attach.refused);
    if (attached && !attach.opened) {
        error_set(error, ESRCH, "there is no running thread to measure");
        return false;
    }
    return attached;
}

bool attach_to_processes(struct descriptors *set, const pid_vec *pids, struct error *error)
{
    return run_attach((struct attach){.set = set, .pids = pids}, error);
}

bool attach_to_process_trees(struct descriptors *set, pid_vec *pids, struct error *error)
{
    return run_attach(
        (struct attach){.set = set, .pids = pids, .trees = pids, .named_count = pids->count},
        error);
}

bool attach_to_user(struct descriptors *set, uid_t uid, struct error *error)
{
    return run_attach((struct attach){.set = set, .uid = uid}, error);
}

bool attach_to_threads(struct descriptors *set, const pid_vec *tids, struct error *error)
{
    vec_for_each (tid, tids)
        if (!open_thread(set, *tid, error))
            return false;
    return true;
}
