/* Blames waits on the threads that end them, which the scheduler's tracepoint tells root.
 *
 * Threads that wait for one thing form a queue. Whoever wakes one of them gets the blame for all
 * their waiting since the queue's last wake-up, spread over what it did meanwhile. */
#pragma once

#include "sources/waits/holders.h"

/* A zeroed one is ready, once the first two are set. */
struct wakers {
    struct holders *holders;
    size_t woken_offset; /* of the thread's id, in the tracepoint's data */

    struct map sleepers, queues;
    VEC(struct wake_up) recent; /* that may turn out to have ended a pool */
};

/* Returns 0 if it cannot be found. */
size_t wakers_find_woken_offset(const struct host *host);

/* These take records in time order, before the waits do: those of the wait event, the tracepoint's
 * samples, and those of threads that end. */
void wakers_take_wait_record(struct wakers *wakers, const struct record *record);
void wakers_take_waking(struct wakers *wakers, const struct sample *waking, byte_vec *out);
void wakers_take_exit(struct wakers *wakers, const struct record *record);
void wakers_end_wait(struct wakers *wakers, const struct wait_end *end, byte_vec *out);

/* Logs all that is certain by that time. */
void wakers_settle(struct wakers *wakers, uint64_t time, byte_vec *out);
void wakers_free(struct wakers *wakers);
