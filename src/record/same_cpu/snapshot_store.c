#include "record/same_cpu/snapshot_store.h"

#define WAITING_SIZE_LIMIT (128 * MIB)

static uint64_t key_of(int32_t tid, uint64_t time)
{
    return time ^ (uint64_t)(uint32_t)tid << 40;
}

static size_t size_of(const struct snapshot *snapshot)
{
    return snapshot->bytes.capacity + snapshot->findings.capacity;
}

struct snapshot *snapshot_store_lend(struct snapshot_store *store, const struct sample *sample)
{
    pthread_mutex_lock(&store->lock);
    bool has_room = store->waiting_size < WAITING_SIZE_LIMIT;
    struct snapshot *snapshot =
        has_room && store->spare.count ? store->spare.items[--store->spare.count] : NULL;
    pthread_mutex_unlock(&store->lock);
    if (!has_room)
        return NULL;
    snapshot = snapshot ?: xcalloc(1, sizeof *snapshot);
    snapshot->tid = sample->tid;
    snapshot->time = sample->time;
    return snapshot;
}

void snapshot_store_give_back(struct snapshot_store *store, struct snapshot *snapshot)
{
    snapshot_clear(snapshot);
    pthread_mutex_lock(&store->lock);
    vec_push(&store->spare, snapshot);
    pthread_mutex_unlock(&store->lock);
}

void snapshot_store_keep(struct snapshot_store *store, struct snapshot *snapshot)
{
    uint64_t key = key_of(snapshot->tid, snapshot->time);
    pthread_mutex_lock(&store->lock);
    bool is_new = !map_get(&store->waiting, key).pointer;
    if (is_new) {
        map_put_pointer(&store->waiting, key, snapshot);
        store->waiting_size += size_of(snapshot);
    }
    pthread_mutex_unlock(&store->lock);
    if (!is_new)
        snapshot_store_give_back(store, snapshot);
}

static void remove_waiting(struct snapshot_store *store, const struct snapshot *snapshot)
{
    map_remove(&store->waiting, key_of(snapshot->tid, snapshot->time));
    store->waiting_size -= size_of(snapshot);
}

struct snapshot *snapshot_store_take(struct snapshot_store *store, const struct sample *sample)
{
    pthread_mutex_lock(&store->lock);
    struct snapshot *snapshot = map_get(&store->waiting, key_of(sample->tid, sample->time)).pointer;
    if (snapshot && snapshot->tid == sample->tid)
        remove_waiting(store, snapshot);
    else
        snapshot = NULL;
    pthread_mutex_unlock(&store->lock);
    return snapshot;
}

static uint64_t middle_time(const struct map *waiting)
{
    uint64_t oldest = UINT64_MAX;
    uint64_t newest = 0;
    map_for_each (entry, waiting) {
        const struct snapshot *snapshot = entry->value.pointer;
        oldest = MIN(oldest, snapshot->time);
        newest = MAX(newest, snapshot->time);
    }
    return oldest + (newest - oldest) / 2;
}

/* Outside the lock, since readers wait for that. */
static void free_all(snapshot_vec *snapshots)
{
    vec_for_each (snapshot, snapshots) {
        snapshot_free(*snapshot);
        free(*snapshot);
    }
    vec_free(snapshots);
}

void snapshot_store_forget(struct snapshot_store *store, uint64_t sampled_before, size_t most)
{
    snapshot_vec old = {0};
    pthread_mutex_lock(&store->lock);
    uint64_t surplus_before = store->waiting.count > most ? middle_time(&store->waiting) : 0;
    map_for_each (entry, &store->waiting)
        if (((struct snapshot *)entry->value.pointer)->time < MAX(sampled_before, surplus_before))
            vec_push(&old, entry->value.pointer);
    vec_for_each (snapshot, &old)
        remove_waiting(store, *snapshot);
    pthread_mutex_unlock(&store->lock);
    free_all(&old);
}

void snapshot_store_free_spare(struct snapshot_store *store)
{
    pthread_mutex_lock(&store->lock);
    snapshot_vec spare = store->spare;
    store->spare = (snapshot_vec){0};
    pthread_mutex_unlock(&store->lock);
    free_all(&spare);
}

void snapshot_store_free(struct snapshot_store *store)
{
    snapshot_store_forget(store, UINT64_MAX, SIZE_MAX);
    snapshot_store_free_spare(store);
    map_free(&store->waiting);
}
