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

struct readahead {
    struct stream *stream;
    enum digest_kind digests;
    struct record record;
    bool met_extension;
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

/* The first extension record makes the reader fetch them all. */
static bool halts_at(struct readahead *readahead, const struct perf_event_header *header)
{
    if (header->type < RECORD_FIRST_OF_TOOLS)
        return false;
    bool is_first_extension = !readahead->met_extension && is_extension_record(header);
    readahead->met_extension |= is_first_extension;
    return is_first_extension || header_has_record_type(header->type);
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

static void fill(struct readahead *readahead, struct batch *batch)
{
    struct record *record = &readahead->record;
    batch->records.count = batch->copies.count = batch->size = 0;
    batch->halt = NULL;
    while (has_room(batch)) {
        batch->is_last = !stream_next(readahead->stream, record);
        if (batch->is_last)
            return;
        if (halts_at(readahead, record->header)) {
            batch->halt = record;
            return;
        }
        struct held_record held = {.time = time_in_sequence(record),
                                   .header = record->header,
                                   .digest = record_digest(record, readahead->digests)};
        if (!stream_lends(readahead->stream, record))
            copy_into(batch, &held);
        vec_push(&batch->records, held);
        batch->size += ALIGN_UP(record->header->size, 8);
    }
}

static bool has_work(const struct readahead *readahead)
{
    const struct batch *newest =
        &readahead->batches[(readahead->filled + BATCH_COUNT - 1) % BATCH_COUNT];
    size_t most_ahead = newest->halt ? 1 : BATCH_COUNT;
    return !newest->is_last && readahead->filled - readahead->returned < most_ahead;
}

static void *run(void *context)
{
    struct readahead *readahead = context;
    pthread_mutex_lock(&readahead->lock);
    while (!readahead->is_ending) {
        if (!has_work(readahead)) {
            pthread_cond_wait(&readahead->changed, &readahead->lock);
            continue;
        }
        pthread_mutex_unlock(&readahead->lock);
        fill(readahead, &readahead->batches[readahead->filled % BATCH_COUNT]);
        pthread_mutex_lock(&readahead->lock);
        readahead->filled++;
        pthread_cond_broadcast(&readahead->changed);
    }
    pthread_mutex_unlock(&readahead->lock);
    return NULL;
}

static void collect(void *context, const char *message)
{
    struct readahead *readahead = context;
    pthread_mutex_lock(&readahead->lock);
    vec_push(&readahead->messages, xstrdup(message));
    pthread_mutex_unlock(&readahead->lock);
}

static void pass_on_messages(struct readahead *readahead)
{
    vec_for_each (message, &readahead->messages) {
        note(readahead->notes, "%s", *message);
        free(*message);
    }
    readahead->messages.count = 0;
}

struct readahead *readahead_start(struct stream *stream, enum digest_kind digests)
{
    struct readahead *readahead = xmalloc(sizeof *readahead);
    *readahead = (struct readahead){.stream = stream,
                                    .digests = digests,
                                    .collector = {.say = collect, .context = readahead},
                                    .notes = stream->notes,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER};
    stream->notes = &readahead->collector;
    if (pthread_create(&readahead->thread, NULL, run, readahead) == 0)
        return readahead;
    stream->notes = readahead->notes;
    free(readahead);
    return NULL;
}

const struct batch *readahead_next(struct readahead *readahead)
{
    pthread_mutex_lock(&readahead->lock);
    readahead->returned = readahead->lent;
    pthread_cond_broadcast(&readahead->changed);
    while (readahead->filled == readahead->lent)
        pthread_cond_wait(&readahead->changed, &readahead->lock);
    pass_on_messages(readahead);
    const struct batch *batch = &readahead->batches[readahead->lent++ % BATCH_COUNT];
    pthread_mutex_unlock(&readahead->lock);
    return batch;
}

void readahead_settle(struct readahead *readahead)
{
    if (!readahead)
        return;
    pthread_mutex_lock(&readahead->lock);
    while (has_work(readahead))
        pthread_cond_wait(&readahead->changed, &readahead->lock);
    pass_on_messages(readahead);
    pthread_mutex_unlock(&readahead->lock);
}

void readahead_end(struct readahead *readahead)
{
    if (!readahead)
        return;
    pthread_mutex_lock(&readahead->lock);
    readahead->is_ending = true;
    pthread_cond_broadcast(&readahead->changed);
    pthread_mutex_unlock(&readahead->lock);
    pthread_join(readahead->thread, NULL);

    readahead->stream->notes = readahead->notes;
    vec_for_each (message, &readahead->messages)
        free(*message);
    vec_free(&readahead->messages);
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        vec_free(&readahead->batches[i].records);
        vec_free(&readahead->batches[i].copies);
    }
    free(readahead);
}
