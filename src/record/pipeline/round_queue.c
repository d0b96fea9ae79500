#include "record/pipeline/round_queue.h"

#include "base/clock.h"

#define WAKING_SIZE (2 * MIB)
/* As much again may be in the taker's hands. */
#define SIZE_LIMIT (128 * MIB)
#define SMALL_BUFFER (64 * KIB)

static void push(struct round_queue *queue, struct round round)
{
    round.users = 1;
    vec_push(&queue->rounds, xmemdup(&round, sizeof round));
}

void round_queue_add(struct round_queue *queue, byte_vec *records, bool is_part)
{
    size_t size = records->count;
    if (is_part && !size)
        return;
    pthread_mutex_lock(&queue->lock);
    /* One empty round lets the order release all that it holds; more do nothing. */
    queue->empty_rounds = size || queue->ends_in_part ? 0 : queue->empty_rounds + 1;
    queue->ends_in_part = is_part;
    if (queue->empty_rounds <= 1) {
        push(queue,
             (struct round){.records = *records, .drained_at = monotonic_ns(), .is_part = is_part});
        queue->size += size;
        *records = queue->spare.count ? queue->spare.items[--queue->spare.count] : (byte_vec){0};
    }
    bool is_due = !is_part && queue->size >= WAKING_SIZE;
    pthread_mutex_unlock(&queue->lock);
    if (is_due)
        pthread_cond_signal(&queue->is_due);
    /* The next is likely as large, and growing it would copy it over and over. */
    if (records->capacity < size)
        vec_reserve(records, MIN(size + size / 4, WAKING_SIZE));
}

void round_queue_rotate(struct round_queue *queue, const struct rotation *rotation, bool closes)
{
    pthread_mutex_lock(&queue->lock);
    if (rotation)
        push(queue, (struct round){.rotation = xmemdup(rotation, sizeof *rotation)});
    queue->has_rotation = true;
    queue->is_closed = closes;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->is_due);
}

size_t round_queue_room(struct round_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    size_t room = SIZE_LIMIT - MIN(queue->size, SIZE_LIMIT);
    pthread_mutex_unlock(&queue->lock);
    return room;
}

static void free_buffers(buffer_vec *buffers)
{
    vec_for_each (buffer, buffers)
        vec_free(buffer);
    vec_free(buffers);
}

bool round_queue_take(struct round_queue *queue, uint64_t deadline, round_vec *rounds)
{
    struct timespec until = timespec_from_ns(deadline);
    pthread_mutex_lock(&queue->lock);
    buffer_vec unused = queue->spare;
    queue->spare = queue->emptied;
    queue->emptied = (buffer_vec){0};
    if (!queue->has_rotation && queue->size < WAKING_SIZE)
        pthread_cond_clockwait(&queue->is_due, &queue->lock, CLOCK_MONOTONIC, &until);
    round_vec taken_before = *rounds;
    *rounds = queue->rounds;
    queue->rounds = taken_before;
    queue->rounds.count = queue->size = 0;
    queue->has_rotation = false;
    bool is_closed = queue->is_closed;
    pthread_mutex_unlock(&queue->lock);
    free_buffers(&unused);
    return !is_closed;
}

void round_queue_release(struct round_queue *queue, struct round *round)
{
    if (--round->users)
        return;
    byte_vec buffer = round->records;
    /* What a burst has grown is not kept for ever. */
    if (buffer.items && buffer.capacity <= 4 * buffer.count + SMALL_BUFFER)
        vec_push(&queue->emptied, (byte_vec){buffer.items, 0, buffer.capacity});
    else
        vec_free(&buffer);
    free(round);
}

void round_queue_free(struct round_queue *queue)
{
    vec_free(&queue->rounds);
    free_buffers(&queue->spare);
    free_buffers(&queue->emptied);
}
