/* The hottest rows of a running recording, for `top`. At each rotation the new samples join the old
 * ones, which fade by an eighth. Another thread can look at it meanwhile. */
#pragma once

#include "profile/ranking.h"
#include "record/pipeline/sink.h"

#include <pthread.h>

struct hot_caller {
    const char *name;
    double percent;
};

struct hot_row {
    const char *cells[SORT_KEY_COUNT];
    double self, total;             /* in percent */
    VEC(struct hot_caller) callers; /* heaviest first */
};

struct hot_thread {
    int32_t tid;
    const char *name;
    double percent;
};

/* The list at one moment, for one event. It owns all that it points to. */
struct hot_view {
    VEC(struct hot_row) rows;       /* heaviest first */
    VEC(struct hot_thread) threads; /* likewise; all of them, even if one is chosen */
    int widths[SORT_KEY_COUNT];
    struct interner texts;
};

/* An entry's key: whose samples, in which row, and reached from which caller. */
struct hot_key {
    uint32_t event;
    int32_t tid;
    char texts[]; /* the thread's name, the caller or "", and each cell; each with its NUL */
};

struct hot_weight {
    double self, total;
};

struct hot_entries {
    struct interner keys;
    VEC(struct hot_weight) weights;
};

struct hotlist {
    struct sink sink;
    struct ranking_options ranking; /* its keys, and `totals` for callers */
    bool forgets_at_once;           /* shows only the samples since the last rotation */

    struct session session;
    struct ranking_options by_thread; /* the same, with a row for each thread */
    struct profile_builder *builder;  /* has the samples since the last rotation */

    pthread_mutex_t lock; /* for the rest */
    struct hot_entries entries;
    uint64_t rotations;
};

struct hotlist hotlist_of(struct ranking_options ranking, bool forgets_at_once);
/* How many rotations there have been: a view is out of date once this has changed. */
uint64_t hotlist_version(struct hotlist *list);
/* Replaces a view, or fills a zeroed one. `tid` is a thread, or -1 for all. */
void hotlist_view(struct hotlist *list, uint32_t event, int32_t tid, struct hot_view *view);
void hot_view_free(struct hot_view *view);
/* After the recording has ended. */
void hotlist_free(struct hotlist *list);
