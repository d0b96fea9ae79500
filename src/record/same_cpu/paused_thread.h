/* A thread whose memory can be read while a reader has taken its CPU.
 *
 * Only pages that are in memory are read. So a read makes the kernel fault nothing in, swap nothing
 * in, and wake no handler of a userfaultfd. */
#pragma once

#include "record/same_cpu/obstacles.h"
#include "record/same_cpu/snapshot.h"
#include "record/same_cpu/switch_log.h"

/* The most that paused_thread_memory() reads at once, and that paused_thread_copy() does. */
#define PAUSED_READ_LIMIT 4096
#define PAUSED_COPY_LIMIT (4 * MIB)

#define SAME_CPU_CLIENT_LIMIT 4

struct paused_thread {
    pid_t tid;
    void *state; /* of the client that has it; zeroed at first */

    /* The rest is for this folder. */
    void *states[SAME_CPU_CLIENT_LIMIT];
    int clock;
    bool is_held;
    uint64_t useful_at;
    enum same_cpu_obstacle obstacle;
    int page_map;
    struct switch_log switches;
    byte_vec last_read;
};

struct paused_thread *paused_thread_new(pid_t tid, int clock);
/* Opens what reading it takes, unless that is done. Returns false if it cannot be read. */
bool paused_thread_open(struct paused_thread *thread);
/* Its live memory, for following pointers. */
struct memory paused_thread_memory(struct paused_thread *thread);
/* Adds what is in memory of a range to a snapshot. */
void paused_thread_copy(struct paused_thread *thread, uint64_t start, uint64_t end,
                        struct snapshot *snapshot);
void paused_thread_free(struct paused_thread *thread);
