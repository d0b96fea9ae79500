/* The same-CPU read: a sampled thread's memory as it was at the sample, without root, and without
 * a signal or code in the program.
 *
 * A reader that is pinned to the thread's CPU wakes at the sample and so preempts the thread. It
 * has each client read what it needs into a snapshot. The snapshots are kept only if it is proved
 * that the thread left the CPU at once, and has not run since. Whoever later has the sample takes
 * the snapshot. Other threads of the process do run meanwhile.
 *
 * Any thread may call these, except where they say otherwise. */
#pragma once

#include "record/same_cpu/paused_thread.h"
#include "record/same_cpu/readers.h"

struct same_cpu_client_options {
    /* The program waits while it reads, so it must be brief, and bound every walk.
     * It leaves the snapshot empty where it needs nothing. */
    void (*read)(void *context, struct paused_thread *thread, const struct record *sample,
                 struct snapshot *snapshot);
    void *context;
    size_t state_size;               /* of what it keeps for each thread */
    void (*free_state)(void *state); /* optional; frees what that points to */
    bool reads_at_waits;             /* too, if the scheduler's event may be sampled */
};

/* Starts nothing yet. All that the recording points to must outlive it. */
struct same_cpu *same_cpu_new(const struct same_cpu_recording *recording);
/* Whether samples of that event can be read at. None can if reading would change what is measured.
 */
bool same_cpu_can_read(const struct same_cpu *same_cpu, const struct perf_event_attr *attr);
/* Whether readers are being signalled. Takes NULL. */
bool same_cpu_is_on(const struct same_cpu *same_cpu);
/* Forgets the threads that have had no proved read for seconds, so a number that is used again
 * starts afresh, and the snapshots of samples long before `time`. One thread calls it, often. */
void same_cpu_tidy(struct same_cpu *same_cpu, uint64_t time);
/* Must come before anything that its clients use is freed. Takes NULL. */
void same_cpu_free(struct same_cpu *same_cpu);

/* All are added before any is switched on, and last as long as `same_cpu`. */
struct same_cpu_client *same_cpu_add_client(struct same_cpu *same_cpu,
                                            const struct same_cpu_client_options *options);
/* Starts or stops the reading for one client. */
void same_cpu_switch(struct same_cpu_client *client, bool on);

/* For using the client's state between samples. Returns NULL while another holds the thread. */
struct paused_thread *same_cpu_hold(struct same_cpu_client *client, pid_t tid);
/* The same, but waits for its turn. That can take milliseconds, since a reader may be preempted. */
struct paused_thread *same_cpu_await(struct same_cpu_client *client, pid_t tid);
void same_cpu_release(struct same_cpu_client *client, struct paused_thread *thread);

/* Keeps findings from a thread that stood still for another reason, as if from a proved read. */
void same_cpu_keep(struct same_cpu_client *client, const struct sample *sample,
                   struct bytes findings);
/* Returns NULL unless there was a read at this sample, and it was proved. */
struct snapshot *same_cpu_take(struct same_cpu_client *client, const struct sample *sample);
void same_cpu_give_back(struct same_cpu_client *client, struct snapshot *snapshot);

struct obstacle_count {
    enum same_cpu_obstacle obstacle;
    uint64_t count;
};

/* What has kept the most of its reads from being made or proved. Call it once all are done. */
struct obstacle_count same_cpu_obstacle(struct same_cpu_client *client);
