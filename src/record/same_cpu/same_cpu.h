/* The same-CPU read: a sampled thread's memory as it was at the sample, without root, and without
 * a signal or code in the program.
 *
 * A reader that is pinned to the thread's CPU wakes at the sample and so preempts the thread. It
 * has a client read what it needs into a snapshot. The snapshot is kept only if the thread's switch
 * records prove that it left the CPU at once, and has not run since. Whoever later has the sample
 * takes the snapshot. Other threads of the process do run meanwhile.
 *
 * Any thread may call these, except where they say otherwise. */
#pragma once

#include "record/same_cpu/paused_thread.h"
#include "record/same_cpu/readers.h"

struct same_cpu_options {
    struct same_cpu_recording recording;
    /* The client. The program waits while it reads, so it must be brief, and bound every walk.
     * It leaves the snapshot empty where it needs nothing. */
    void (*read)(void *context, struct paused_thread *thread, const struct record *sample,
                 struct snapshot *snapshot);
    void *context;
    size_t state_size; /* of what it keeps for each thread */
};

/* Starts nothing yet. All that the options point to must outlive it. */
struct same_cpu *same_cpu_new(const struct same_cpu_options *options);
/* Starts or stops the reading. One thread at a time may call it. */
void same_cpu_switch(struct same_cpu *same_cpu, bool on);
/* Forgets the threads that have had no proved read for seconds, so a number that is used again
 * starts afresh, and the snapshots of samples long before `time`. */
void same_cpu_tidy(struct same_cpu *same_cpu, uint64_t time);

/* For changing the client's state between samples. Returns NULL while another holds the thread. */
struct paused_thread *same_cpu_hold(struct same_cpu *same_cpu, pid_t tid);
void same_cpu_release(struct same_cpu *same_cpu, struct paused_thread *thread);

/* Returns NULL unless there was a read at this sample, and it was proved. */
struct snapshot *same_cpu_take(struct same_cpu *same_cpu, const struct sample *sample);
void same_cpu_give_back(struct same_cpu *same_cpu, struct snapshot *snapshot);

struct obstacle_count {
    enum same_cpu_obstacle obstacle;
    uint64_t count;
};

/* What has kept the most reads from being made or proved. Call it once all are done. */
struct obstacle_count same_cpu_obstacle(struct same_cpu *same_cpu);
void same_cpu_free(struct same_cpu *same_cpu);
