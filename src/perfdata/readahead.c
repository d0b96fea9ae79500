#include "perfdata/readahead.h"

#include "perfdata/extension.h"
#include "perfdata/header.h"
#include "perfdata/sequencer.h"

#include <pthread.h>

#define BATCH_COUNT 4
#define BATCH_SIZE MIB
/* A batch of large records may be larger, so that it outweighs the waking of a thread. */
#define FEW_RECORDS 1000
#define LARGEST_BATCH (4 * MIB)

struct scout {
    struct stream *stream;
    enum digest_kind digests;
    struct record record;
    bool met_own_record;
    pthread_t thread;
    struct notes collector;
    const struct notes *notes;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t changed;
    struct batch batches[BATCH_COUNT];
    size_t filled, lent, returned; /* count batches from the start */
    bool is_ending;
    VEC(char *) messages;
};

/* The first of uncork's own messages makes the reader fetch them all. */
static bool halts_at(struct scout *scout, const struct perf_event_header *header)
{
    if (header->type < RECORD_FIRST_OF_TOOLS)
        return false;
    bool is_first_own = !scout->met_own_record && is_own_record(header);
    scout->met_own_record |= is_first_own;
    return is_first_own || header_has_record_type(header->type);
}

static void copy_into(struct batch *batch, struct held_record *held)
{
    byte_vec *copies = &batch->copies;
    if (!copies->items) /* they must not move */
        vec_reserve(copies, BATCH_SIZE + 2 * RECORD_SIZE_LIMIT);
    held->header = memcpy(copies->items + copies->count, held->header, held->header->size);
    held->owner = batch;
    copies->count += ALIGN_UP(held->header->size, 8);
}

static bool has_room(const struct batch *batch)
{
    return batch->copies.count < BATCH_SIZE &&
           batch->size < (batch->records.count < FEW_RECORDS ? LARGEST_BATCH : BATCH_SIZE);
}

static void fill(struct scout *scout, struct batch *batch)
{
    struct record *record = &scout->record;
    batch->records.count = batch->copies.count = batch->size = 0;
    batch->halt = NULL;
    while (has_room(batch)) {
        batch->is_last = !stream_next(scout->stream, record);
        if (batch->is_last)
            return;
        if (halts_at(scout, record->header)) {
            batch->halt = record;
            return;
        }
        struct held_record held = {time_in_sequence(record), record->header,
                                   .digest = record_digest(record, scout->digests)};
        if (!stream_lends(scout->stream, record))
            copy_into(batch, &held);
        vec_push(&batch->records, held);
        batch->size += ALIGN_UP(record->header->size, 8);
    }
}

static bool has_work(const struct scout *scout)
{
    const struct batch *newest = &scout->batches[(scout->filled + BATCH_COUNT - 1) % BATCH_COUNT];
    size_t most_ahead = newest->halt ? 1 : BATCH_COUNT;
    return !newest->is_last && scout->filled - scout->returned < most_ahead;
}

static void *run(void *context)
{
    struct scout *scout = context;
    pthread_mutex_lock(&scout->lock);
    while (!scout->is_ending) {
        if (!has_work(scout)) {
            pthread_cond_wait(&scout->changed, &scout->lock);
            continue;
        }
        pthread_mutex_unlock(&scout->lock);
        fill(scout, &scout->batches[scout->filled % BATCH_COUNT]);
        pthread_mutex_lock(&scout->lock);
        scout->filled++;
        pthread_cond_broadcast(&scout->changed);
    }
    pthread_mutex_unlock(&scout->lock);
    return NULL;
}

static void collect(void *context, const char *message)
{
    struct scout *scout = context;
    pthread_mutex_lock(&scout->lock);
    vec_push(&scout->messages, xstrdup(message));
    pthread_mutex_unlock(&scout->lock);
}

static void pass_on_messages(struct scout *scout)
{
    vec_for_each (message, &scout->messages) {
        note(scout->notes, "%s", *message);
        free(*message);
    }
    scout->messages.count = 0;
}

struct scout *scout_start(struct stream *stream, enum digest_kind digests)
{
    struct scout *scout = xmalloc(sizeof *scout);
    *scout = (struct scout){stream,
                            digests,
                            .collector = {collect, scout},
                            .notes = stream->notes,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    stream->notes = &scout->collector;
    if (pthread_create(&scout->thread, NULL, run, scout) == 0)
        return scout;
    stream->notes = scout->notes;
    free(scout);
    return NULL;
}

const struct batch *scout_next(struct scout *scout)
{
    pthread_mutex_lock(&scout->lock);
    scout->returned = scout->lent;
    pthread_cond_broadcast(&scout->changed);
    while (scout->filled == scout->lent)
        pthread_cond_wait(&scout->changed, &scout->lock);
    pass_on_messages(scout);
    const struct batch *batch = &scout->batches[scout->lent++ % BATCH_COUNT];
    pthread_mutex_unlock(&scout->lock);
    return batch;
}

void scout_settle(struct scout *scout)
{
    if (!scout)
        return;
    pthread_mutex_lock(&scout->lock);
    while (has_work(scout))
        pthread_cond_wait(&scout->changed, &scout->lock);
    pass_on_messages(scout);
    pthread_mutex_unlock(&scout->lock);
}

void scout_end(struct scout *scout)
{
    if (!scout)
        return;
    pthread_mutex_lock(&scout->lock);
    scout->is_ending = true;
    pthread_cond_broadcast(&scout->changed);
    pthread_mutex_unlock(&scout->lock);
    pthread_join(scout->thread, NULL);

    scout->stream->notes = scout->notes;
    vec_for_each (message, &scout->messages)
        free(*message);
    vec_free(&scout->messages);
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        vec_free(&scout->batches[i].records);
        vec_free(&scout->batches[i].copies);
    }
    free(scout);
}
