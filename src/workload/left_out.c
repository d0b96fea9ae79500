#include "workload/left_out.h"

#include "base/clock.h"
#include "base/output.h"
#include "host/cpu_time.h"
#include "host/descendants.h"

#define FIRST_INTERVAL (50 * NS_PER_MS)
/* Readings become rarer, to a quarter of the time so far. */
#define INTERVALS_IN_ELAPSED 4
/* A child is busy from this part of a CPU on. */
#define BUSY_SHARE 50
#define LEAST_BUSY_NS (10 * NS_PER_MS)
#define CHILDREN_TO_NAME 3

static void read_child(const struct host *host, struct left_out_child *child)
{
    struct process_stat stat;
    uint64_t own_ns;
    child->has_ended = child->has_ended || !process_read_stat(host, child->pid, &stat) ||
                       !process_read_cpu_time(child->pid, &own_ns);
    if (child->has_ended)
        return;
    memcpy(child->name, stat.name, sizeof child->name);
    child->latest_ns = MAX(child->latest_ns, own_ns + stat.reaped_ns);
}

/* Takes over `parents`. */
static void add_children_of(struct left_out *left_out, pid_vec parents)
{
    size_t first = parents.count;
    add_descendants(left_out->host, &parents);
    for (size_t i = first; i < parents.count; i++)
        vec_push(&left_out->children, (struct left_out_child){.pid = parents.items[i]});
    vec_free(&parents);
}

void left_out_read(struct left_out *left_out)
{
    vec_for_each (child, &left_out->children)
        read_child(left_out->host, child);
    uint64_t now = monotonic_ns();
    uint64_t interval = MAX((now - left_out->began_at) / INTERVALS_IN_ELAPSED, FIRST_INTERVAL);
    left_out->due_at = left_out->children.count ? now + interval : 0;
}

void left_out_begin(struct left_out *left_out, const struct host *host, const pid_vec *parents)
{
    *left_out = (struct left_out){.host = host, .began_at = monotonic_ns()};
    pid_vec copy = {0};
    vec_append(&copy, parents->items, parents->count);
    add_children_of(left_out, copy);
    left_out_read(left_out);
    vec_for_each (child, &left_out->children)
        child->first_ns = child->latest_ns;
}

static uint64_t time_used(const struct left_out_child *child)
{
    return child->latest_ns - child->first_ns;
}

static int compare_busiest_first(const void *left, const void *right)
{
    return COMPARE(time_used(right), time_used(left));
}

void left_out_warn(struct left_out *left_out, const struct notes *notes)
{
    if (!left_out->children.count)
        return;
    /* What they have started since is not measured either. */
    pid_vec living = {0};
    vec_for_each (child, &left_out->children)
        if (!child->has_ended)
            vec_push(&living, child->pid);
    add_children_of(left_out, living);
    left_out_read(left_out);
    vec_sort(&left_out->children, compare_busiest_first);

    uint64_t least = MAX((monotonic_ns() - left_out->began_at) / BUSY_SHARE, LEAST_BUSY_NS);
    uint64_t all_ns = 0;
    vec_for_each (child, &left_out->children)
        all_ns += time_used(child);
    if (all_ns < least)
        return;

    struct output names = output_to_memory();
    size_t count = 0;
    vec_for_each (child, &left_out->children)
        if (time_used(child) >= time_used(left_out->children.items) / 10 &&
            count++ < CHILDREN_TO_NAME)
            put_format(&names, "%s%s (%d)", count > 1 ? ", " : "", child->name, child->pid);
    if (count > CHILDREN_TO_NAME)
        put_format(&names, " and %zu more", count - CHILDREN_TO_NAME);
    note(notes,
         WARNING_PREFIX "children that were already running are left out, and they were busy: %s. "
                        "To measure them too, add --descendants.",
         output_text(&names));
    vec_free(&names.buffer);
}

void left_out_free(struct left_out *left_out)
{
    vec_free(&left_out->children);
    left_out->due_at = 0;
}
