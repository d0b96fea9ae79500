/* Carries records from the thread that drains the rings to the pipeline's, and empty buffers back.
 * Waking costs more than a round's work, so the taker is woken only for much, or for a rotation. */
#pragma once

#include "record/pipeline/sink.h"

#include <pthread.h>

/* One visit to all rings, a part of one, or a rotation. */
struct round {
    byte_vec records;
    uint64_t drained_at;
    bool is_part;
    struct rotation *rotation; /* the taker's to free */
    size_t users;              /* the taker's to count; it starts at 1 */
};

typedef VEC(struct round *) round_vec;
typedef VEC(byte_vec) buffer_vec;

struct round_queue {
    pthread_mutex_t lock;
    pthread_cond_t is_due;
    round_vec rounds;
    buffer_vec spare; /* since fresh memory costs more than the records that fill it */
    size_t size, empty_rounds;
    bool ends_in_part, has_rotation, is_closed;

    buffer_vec emptied; /* the taker's alone */
};

#define ROUND_QUEUE_EMPTY \
    ((struct round_queue){.lock = PTHREAD_MUTEX_INITIALIZER, .is_due = PTHREAD_COND_INITIALIZER})

/* Takes over the records, and leaves an empty vector. */
void round_queue_add(struct round_queue *queue, byte_vec *records, bool is_part);
/* Wakes the taker, even if `rotation` is NULL. */
void round_queue_rotate(struct round_queue *queue, const struct rotation *rotation, bool closes);
/* How many more bytes of samples it should be given. */
size_t round_queue_room(struct round_queue *queue);

/* Replaces `rounds` by all that wait, at the latest at `deadline` on the monotonic clock.
 * Returns false if they are the last. */
bool round_queue_take(struct round_queue *queue, uint64_t deadline, round_vec *rounds);
/* Frees a round with its last user. */
void round_queue_release(struct round_queue *queue, struct round *round);
void round_queue_free(struct round_queue *queue);
