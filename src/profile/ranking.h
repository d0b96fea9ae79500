/* A profile's samples as the rows of a report: one for each distinct value of the sort keys, with
 * what was spent there, what was spent there or below, and the stacks behind that. */
#pragma once

#include "profile/builder.h"
#include "profile/call_tree.h"
#include "profile/cell.h"
#include "profile/parent.h"

struct ranking_options {
    enum sort_key keys[SORT_KEY_COUNT];
    size_t key_count;
    bool totals; /* also counts each sample for the rows of its callers */
    bool trees;
    bool groups; /* a group's events share their rows */
    bool all_as_group;
    bool full_paths; /* of source files */
    struct parent_options parent;
};

/* The number of keys, for one that is not among them. */
size_t ranking_key_index(const struct ranking_options *options, enum sort_key key);
bool ranking_sorts_by(const struct ranking_options *options, enum sort_key key);
struct profile_options ranking_needs(const struct ranking_options *options);

struct row_weights {
    struct weight self, total;
    /* The same as those values, except by latency: then the periods before they were divided. */
    uint64_t self_undivided, total_undivided;
    uint64_t self_in_kernel; /* of the first of those */
    float variance;          /* of `total`, for the heap */
};

static inline void row_weights_add(struct row_weights *sum, const struct row_weights *more)
{
    weight_add(&sum->self, more->self);
    weight_add(&sum->total, more->total);
    sum->self_undivided += more->self_undivided;
    sum->total_undivided += more->total_undivided;
    sum->self_in_kernel += more->self_in_kernel;
    sum->variance += more->variance;
}

/* The depth of a sample's own row, whose tree shows the whole stack. */
#define WHOLE_PATH UINT32_MAX

/* A stack through a row, and the place of the row's outermost frame in it. */
struct row_visit {
    uint32_t path, depth;
};

struct row {
    const char **cells;           /* in the order of the keys */
    struct row_weights *weights;  /* for each event of the section */
    VEC(struct row_visit) visits; /* for the section's first event */
    uint32_t section;             /* the index of its event, or of that one's leader */
    uint32_t member_count;        /* the events of the section */
    uint32_t context, site;       /* the first that counted for it */
    uint32_t last_path;           /* so that recursion counts once */
};

struct ranking_path {
    const uint32_t *sites; /* innermost first */
    uint32_t length;
    struct weight weight;
};

struct ranking {
    struct ranking_options options;
    const struct metadata *metadata;
    VEC(struct row) rows;         /* by section, then heaviest first */
    VEC(struct row_weights) sums; /* of the rows, by event */
    struct interner sites;
    u64_vec site_offsets; /* of one frame for each, in its binary */
    VEC(struct ranking_path) paths;
    struct interner texts;
    struct arena arena;
};

void ranking_build(struct ranking *ranking, const struct profile *profile,
                   const struct ranking_options *options);
void ranking_free(struct ranking *ranking);

/* How many events share the section that this one starts; 0 if it is part of another's. */
uint32_t ranking_section_size(const struct ranking *ranking, uint32_t event);
/* Builds a row's tree of sites: from the callers in, or from the callees out. */
void ranking_tree(const struct ranking *ranking, const struct row *row, bool callers_first,
                  uint64_t least, struct call_tree *tree);

static inline const struct site *ranking_site(const struct ranking *ranking, uint32_t number)
{
    return interned(&ranking->sites, number);
}
