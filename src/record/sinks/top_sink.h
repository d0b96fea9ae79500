/* The hottest rows of a running recording, for `top`. At each rotation the new samples join the old
 * ones, which fade by an eighth. Another thread can look at it meanwhile. */
#pragma once

#include "profile/ranking.h"
#include "record/pipeline/sink.h"

#include <pthread.h>

struct top_caller {
    const char *name;
    double percent;
};

struct top_row {
    const char *cells[SORT_KEY_COUNT];
    double self, total;             /* in percent */
    VEC(struct top_caller) callers; /* heaviest first */
};

struct top_thread {
    int32_t tid;
    const char *name;
    double percent;
};

/* The list at one moment, for one event. It owns all that it points to. */
struct top_view {
    const char *event;              /* its name */
    size_t event_count;             /* of those that can be viewed */
    VEC(struct top_row) rows;       /* heaviest first */
    VEC(struct top_thread) threads; /* likewise; all of them, even if one is chosen */
    struct interner texts;
};

/* In place of a thread, for the entry that has all the samples that filters hide. */
#define TOP_HIDDEN INT32_MIN

/* An entry's key: whose samples, in which row, and reached from which caller. */
struct top_key {
    uint32_t event;
    int32_t tid;
    char texts[]; /* the thread's name, the caller or "", and each cell; each with its NUL */
};

struct top_weight {
    double self, total;
};

struct top_entries {
    struct interner keys;
    VEC(struct top_weight) weights;
};

struct top_event {
    uint32_t index;
    char *name;
};

struct top_sink {
    struct sink sink;
    struct ranking_options ranking; /* its keys, and `totals` for callers */
    const struct session_options *filters;
    bool forgets_at_once; /* shows only the samples since the last rotation */

    struct session session;
    struct ranking_options by_thread; /* the same, with a row for each thread */
    struct profile_builder *builder;  /* has the samples since the last rotation */

    pthread_mutex_t lock; /* for the rest */
    VEC(struct top_event) events;
    struct top_entries entries;
    uint64_t rotations;
};

struct top_sink top_sink_of(struct ranking_options ranking, const struct session_options *filters,
                            bool forgets_at_once);
/* How many rotations there have been: a view is out of date once this has changed. */
uint64_t top_sink_version(struct top_sink *list);
/* Replaces a view, or fills a zeroed one. Events count from 0. `tid` is a thread, or -1 for all. */
void top_sink_view(struct top_sink *list, uint32_t event, int32_t tid, struct top_view *view);
void top_view_free(struct top_view *view);
/* After the recording has ended. */
void top_sink_free(struct top_sink *list);
