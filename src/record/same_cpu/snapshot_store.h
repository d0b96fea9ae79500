/* The snapshots that wait for their samples, and the spare ones. Any thread may call these. */
#pragma once

#include "base/map.h"
#include "record/same_cpu/snapshot.h"
#include "records/sample.h"

#include <pthread.h>

typedef VEC(struct snapshot *) snapshot_vec;

struct snapshot_store {
    pthread_mutex_t lock;
    struct map waiting;
    size_t waiting_size; /* of their buffers */
    snapshot_vec spare;
};

#define SNAPSHOT_STORE_EMPTY ((struct snapshot_store){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Returns an empty one for that sample, or NULL if too many are waiting. */
struct snapshot *snapshot_store_lend(struct snapshot_store *store, const struct sample *sample);
/* One of these two takes it over again. */
void snapshot_store_keep(struct snapshot_store *store, struct snapshot *snapshot);
void snapshot_store_give_back(struct snapshot_store *store, struct snapshot *snapshot);
/* Returns the one that was kept for that sample, to be given back; or NULL. */
struct snapshot *snapshot_store_take(struct snapshot_store *store, const struct sample *sample);

/* Frees those from before that time, and about the older half if there are more than `most`. */
void snapshot_store_forget(struct snapshot_store *store, uint64_t sampled_before, size_t most);
void snapshot_store_free_spare(struct snapshot_store *store);
void snapshot_store_free(struct snapshot_store *store);
