#include "host/descendants.h"

#include "base/map.h"
#include "base/text.h"
#include "host/cpu_time.h"

#include <unistd.h>

struct parentage {
    uint64_t parent;
    pid_t child;
};

typedef VEC(struct parentage) parentage_vec;

static int compare_parentages(const void *left, const void *right)
{
    const struct parentage *a = left;
    const struct parentage *b = right;
    return COMPARE(a->parent, b->parent) ?: COMPARE(b->child, a->child);
}

/* Not every kernel has the `children` files, and they may skip a child when another ends. */
static parentage_vec list_parentages(const struct host *host)
{
    parentage_vec all = {0};
    struct listing listing;
    host_list(host, &listing, "/proc");
    vec_for_each (name, &listing.names) {
        uint64_t pid;
        struct process_stat stat;
        if (parse_u64(*name, &pid) && (pid_t)pid != getpid() &&
            process_read_stat(host, (pid_t)pid, &stat))
            vec_push(&all,
                     (struct parentage){.parent = (uint64_t)stat.parent, .child = (pid_t)pid});
    }
    listing_free(&listing);
    vec_sort(&all, compare_parentages);
    return all;
}

void add_descendants(const struct host *host, pid_vec *pids)
{
    parentage_vec all = list_parentages(host);
    struct map known = {0};
    vec_for_each (pid, pids)
        map_put_number(&known, (uint64_t)*pid, 1);
    for (size_t next = 0; all.count && next < pids->count; next++) {
        uint64_t parent = (uint64_t)pids->items[next];
        for (size_t i = vec_rank(&all, parent, parent); i-- && all.items[i].parent == parent;)
            if (!map_get(&known, (uint64_t)all.items[i].child).number)
                vec_push(pids, all.items[i].child);
    }
    map_free(&known);
    vec_free(&all);
}
