/* The regions of a recording, and when each thread was in which. A zeroed set is empty. */
#pragma once

#include "base/intern.h"
#include "perfdata/metadata.h"

#define REGION_NEVER_ENDED UINT64_MAX /* the recording stops short of its end */
#define REGION_DEPTH_LIMIT 64

struct region {
    const char *path; /* "outer/inner"; only for showing, since a name may hold a slash too */
    const char *name; /* "inner" */
    const struct region *parent;
    uint32_t index, depth; /* both count from 0 */
};

/* One call. */
struct region_interval {
    uint64_t begin, end; /* on the samples' clock */
    uint32_t region;     /* its index */
    uint32_t enclosing;  /* the index of the interval around it, plus 1; or 0 */
};

struct region_thread {
    int32_t pid, tid;
    VEC(struct region_interval) intervals; /* by their beginning, outer before inner */
    uint32_t open;                         /* as `enclosing` */
};

struct regions {
    VEC(struct region *) all; /* a parent comes before its children */
    VEC(struct region_thread) threads;
    bool is_damaged;

    size_t loaded; /* messages */
    struct map threads_by_id, by_parent_and_name;
    struct interner names;
    struct arena arena;
};

/* Adds what `metadata` has gained since the last call. That may move threads and intervals. */
void regions_load(struct regions *regions, const struct metadata *metadata);
/* The innermost one, or NULL. */
const struct region *regions_find(const struct regions *regions, int32_t pid, int32_t tid,
                                  uint64_t time);
/* `parent` is NULL for an outermost region. The first returns NULL until the second has added it.
 */
const struct region *regions_child(const struct regions *regions, const struct region *parent,
                                   const char *name);
const struct region *regions_add(struct regions *regions, const struct region *parent,
                                 const char *name);
/* Finds or adds the region with the same path as one from another set. NULL gives NULL. Intervals
 * are not copied. */
const struct region *regions_adopt(struct regions *regions, const struct region *foreign);
void regions_free(struct regions *regions);

/* Whether `name` is the region's own, or a path that ends with it: "c" and "b/c" both mean "a/b/c".
 * A slash within a region's own name divides nothing. */
bool region_is_called(const struct region *region, const char *name);
/* Whether that holds for the region, which may be NULL, or for one around it. */
bool region_is_within(const struct region *region, const char *name);
/* By name, with each region followed by those within it. */
int region_compare(const struct region *a, const struct region *b);
