/* The lists of `report --tasks` and `report -T`. */
#pragma once

#include "base/output.h"
#include "session/session.h"

/* Reads the session to its end, and prints each thread under the one that started it. */
void print_task_tree(struct output *out, struct session *session);

struct counted_thread {
    int32_t pid, tid;
    u64_vec values; /* by event */
};

/* The counts that threads left when they ended, under `record -s`. */
struct thread_counts {
    struct map numbers; /* process and thread -> index + 1 */
    VEC(struct counted_thread) threads;
};

/* Fills a zeroed one as the session is read. */
void thread_counts_listen(struct thread_counts *counts, struct session *session);
/* Frees them. Returns false if there were none. */
bool print_thread_counts(struct output *out, struct thread_counts *counts, struct session *session);
