#include "events/descriptors.h"

#include "base/io.h"
#include "base/text.h"
#include "events/open.h"
#include "host/mounts.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void close_from(struct descriptors *set, size_t first)
{
    while (set->all.count > first)
        close(set->all.items[--set->all.count].fd);
}

/* Takes an event out of its group. If it led, the next member does. */
static void leave_group(struct event_list *list, struct event *event)
{
    size_t index = event_index(list, event);
    struct event *heir = NULL;
    for (struct event *member = event + 1; member <= &vec_last(&list->all); member++) {
        if (member->leader != index)
            continue;
        heir = heir ? heir : member;
        member->leader = event_index(list, heir);
    }
    event->leader = index;
}

static bool keep(struct descriptors *set, const struct event *event, struct event_place place,
                 int fd, struct error *error)
{
    struct descriptor descriptor = {.fd = fd,
                                    .event = (uint32_t)event_index(set->events, event),
                                    .cpu = place.cpu,
                                    .tid = place.tid};
    ioctl(fd, PERF_EVENT_IOC_ID, &descriptor.id);
    vec_push(&set->all, descriptor);
    if (!event->filter || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) == 0)
        return true;
    return fail(error,
                "the kernel refuses the filter '%s' for %s; a filter compares the fields in the "
                "tracepoint's format file, as in 'fd == 1 && count > 8'",
                event->filter, event->name);
}

/* Returns false if the failure ends the measurement. */
static bool do_without(struct descriptors *set, struct event *event, struct event_place place,
                       struct error *error)
{
    int cause = errno;
    bool may_adapt = !event->accepted && means_unsupported(event, cause);
    if (may_adapt && event->weak_group && place.group_fd >= 0) {
        leave_group(set->events, event);
        return true;
    }
    bool may_skip = may_adapt && !set->options.sampling;
    if (!may_skip || !event->implicit)
        explain_open_failure(event, place, cause, set->options.host, error);
    if (!may_skip) {
        error_prepend(error, "cannot open %s: ", event->name);
        return false;
    }
    if (!event->implicit)
        event->unsupported_because = arena_copy(&set->events->arena, error, sizeof *error);
    event->unsupported = true;
    leave_group(set->events, event);
    return true;
}

static bool starts_on(const struct descriptors *set, const struct event *event)
{
    return !set->options.paused || event->always_on;
}

static bool open_group(struct descriptors *set, struct event *leader, struct event_place place,
                       struct error *error)
{
    struct event_list *list = set->events;
    size_t group = leader->leader;
    for (struct event *event = leader; event <= &vec_last(&list->all); event++) {
        if (event->leader != group)
            continue;
        if (event->tool && set->options.sampling)
            return fail(error, "%s cannot be sampled; 'uncork stat' can show it", event->name);
        if (event->tool || event->unsupported) {
            leave_group(list, event);
            continue;
        }
        /* Members are left on, and count whenever their leader does. */
        event->attr.disabled = event == leader;
        event->attr.enable_on_exec =
            event == leader && set->options.on_exec && !event->cpu_wide && starts_on(set, event);
        int fd = event_open(list, event, place, &set->options);
        if (fd < 0 ? !do_without(set, event, place, error) : !keep(set, event, place, fd, error))
            return false;
        if (event == leader)
            place.group_fd = fd;
    }
    return true;
}

/* Opens a group on those of `cpus` that its PMU covers. */
static bool open_across(struct descriptors *set, struct event *leader, struct event_place place,
                        const cpu_set *cpus, struct error *error)
{
    if (!set->online.count && !cpus_online(&set->online, set->options.host, error))
        return false;
    /* A thread may map code on one CPU and run it on another, so sideband events need every CPU. */
    if (!cpus->count || leader->always_on)
        cpus = &set->online;
    vec_for_each (cpu, cpus) {
        place.cpu = *cpu;
        if ((!leader->cpus.count || cpus_contain(&leader->cpus, *cpu)) &&
            !open_group(set, leader, place, error))
            return false;
    }
    return true;
}

/* At a switch between a thread and its child, the kernel may swap their events and then, for
 * inherit_stat, swap the counts back by position. But a child has its events in another order, so
 * counts end up in the wrong ones. One event that is not inherited rules the swap out. Before
 * Linux 6.2 hardware events are swapped apart from the others, so it is of the same kind. */
static bool forbid_swaps(struct descriptors *set, const struct event *event, pid_t tid,
                         struct error *error)
{
    if (!event->attr.inherit_stat || !event->attr.inherit)
        return true;
    /* A breakpoint takes a register even while it is off. */
    struct perf_event_attr attr =
        event->attr.type == PERF_TYPE_BREAKPOINT ? dummy_attr() : event->attr;
    attr.inherit = attr.enable_on_exec = 0;
    int fd = attr_open(&attr, place_of_thread(tid));
    if (fd < 0)
        return fail_errno(error, "cannot count %s for each thread", event->name);
    vec_push(&set->idle_fds, fd);
    return true;
}

bool descriptors_open_thread(struct descriptors *set, pid_t tid, struct error *error)
{
    size_t first = set->all.count;
    struct event_place place = place_of_thread(tid);
    vec_for_each (event, &set->events->all) {
        if (!event_leads(set->events, event) || event->cpu_wide)
            continue;
        if (!(set->options.sampling ? open_across(set, event, place, &(cpu_set){0}, error)
                                    : open_group(set, event, place, error)) ||
            !forbid_swaps(set, event, tid, error)) {
            close_from(set, first);
            return false;
        }
    }
    return true;
}

bool descriptors_open_cpus(struct descriptors *set, const cpu_set *cpus, struct error *error)
{
    vec_for_each (event, &set->events->all) {
        if (!event_leads(set->events, event) || !event->cpu_wide)
            continue;
        struct event_place place = place_of_thread(-1);
        if (event->cgroup &&
            (place.cgroup_fd = cgroup_open(set->options.host, event->cgroup, error)) < 0)
            return false;
        bool opened = open_across(set, event, place, cpus, error);
        close_fd(&place.cgroup_fd);
        if (!opened)
            return false;
    }
    return true;
}

void descriptors_close_thread(struct descriptors *set, pid_t tid)
{
    size_t kept = 0;
    vec_for_each (descriptor, &set->all) {
        if (descriptor->tid == tid)
            close(descriptor->fd);
        else
            set->all.items[kept++] = *descriptor;
    }
    set->all.count = kept;
}

void descriptors_close(struct descriptors *set)
{
    close_from(set, 0);
    vec_for_each (fd, &set->idle_fds)
        close(*fd);
    vec_free(&set->idle_fds);
    vec_free(&set->all);
    vec_free(&set->online);
}

static bool tell_kernel(struct descriptors *set, const bool *chosen, bool on, struct error *error)
{
    bool told = true;
    vec_for_each (descriptor, &set->all)
        if (chosen[descriptor->event] &&
            ioctl(descriptor->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) < 0)
            told = fail_errno(error, "cannot switch %s", event_of(set, descriptor)->name);
    return told;
}

/* Switches the leaders that are `chosen`, and frees that table. */
static bool switch_chosen(struct descriptors *set, bool *chosen, bool on, struct error *error)
{
    bool switched = tell_kernel(set, chosen, on, error);
    struct event_list *list = set->events;
    vec_for_each (event, &list->all)
        if (chosen[event->leader])
            event->enabled = on;

    /* A thread that was being created at that moment may have inherited the old state before the
     * kernel listed it as a child, and would pass that state to its descendants. So switch
     * again. */
    vec_for_each (event, &list->all)
        chosen[event_index(list, event)] &= event->attr.inherit && !event->cpu_wide;
    switched = switched && tell_kernel(set, chosen, on, error);
    free(chosen);
    return switched;
}

static bool *choose_none(const struct descriptors *set)
{
    return xcalloc(set->events->all.count, sizeof(bool));
}

bool descriptors_start(struct descriptors *set, struct error *error)
{
    bool *chosen = choose_none(set);
    vec_for_each (event, &set->events->all) {
        const struct event *leader = &set->events->all.items[event->leader];
        event->enabled = leader->attr.enable_on_exec;
        chosen[event->leader] = starts_on(set, leader) && !event->enabled;
    }
    return switch_chosen(set, chosen, true, error);
}

static bool answers_to(const struct event *event, const char *name)
{
    return text_equal(event->name, name) || text_equal(event->written_name, name) ||
           (event->group_name && text_equal(event->group_name, name));
}

bool descriptors_switch(struct descriptors *set, const char *name, bool on, struct error *error)
{
    bool *chosen = choose_none(set);
    bool known = !name;
    vec_for_each (event, &set->events->all)
        if (!event->always_on && (!name || answers_to(event, name)))
            known = chosen[event->leader] = true;
    return switch_chosen(set, chosen, on, error) &&
           (known || fail(error, "no event is called '%s'", name));
}

void descriptors_stop(struct descriptors *set)
{
    bool *chosen = choose_none(set);
    vec_for_each (event, &set->events->all)
        chosen[event->leader] = true;
    struct error ignored;
    switch_chosen(set, chosen, false, &ignored);
}
