/* Watches short tasks, which the recording's own clock never gets to sample. It opens two events on
 * each thread that keeps starting tasks, for those to inherit: one reports their context switches,
 * and the other samples them about a dozen times as often, in bursts that are as much shorter than
 * the time between them. Nothing is opened until then, and what the kernel refuses is done without.
 */
#pragma once

#include "events/descriptors.h"
#include "ring/ring.h"
#include "sources/cputime/task_table.h"

struct fine_rings {
    struct ring switches, samples;
};

struct spawner {
    pid_t tid;
    uint64_t number; /* from 1 */
};

/* A sample of a burst, encoded as one of the recording's clock. */
struct fine_sample {
    pid_t tid;
    uint64_t time;
    size_t offset; /* in `encoded` */
};

struct fine_sampler {
    const struct event *clock;
    uint64_t clock_id, clock_period;
    bool keeps_stack_space;
    const struct host *host;

    struct event_list events;
    struct descriptors set;
    bool is_refused;
    VEC(struct spawner) spawners;
    uint64_t spawner_count;       /* so far */
    struct map kept_apart;        /* by tid, a descriptor plus 1 */
    VEC(struct fine_rings) rings; /* by CPU */
    struct bursts bursts;
    uint64_t watching_since; /* no switch has been missed since; 0 while they are off */

    uint64_t burst_samples; /* what a ring holds */
    uint64_t draws;
    bool is_in_burst;
    uint64_t alarm; /* when fine_sampler_turn() is due, on the monotonic clock; 0 for never */

    VEC(struct fine_sample) samples; /* for the caller to take */
    byte_vec encoded;
};

/* Has the tasks that `spawner` starts from now on watched. */
void fine_sampler_cover(struct fine_sampler *fine, struct counted_task *spawner);
void fine_sampler_forget(struct fine_sampler *fine, const struct counted_task *ended);
/* Bursts are of use only while it watches. Otherwise it closes its events. */
void fine_sampler_steer(struct fine_sampler *fine, bool watches, bool bursts);
/* Lets the bursts' period follow the length of the tasks. */
void fine_sampler_adapt(struct fine_sampler *fine, uint64_t task_ns);
/* Begins or ends a burst. */
void fine_sampler_turn(struct fine_sampler *fine, struct task_table *table);
/* Empties the rings into the tasks' histories, and into `samples`. */
void fine_sampler_collect(struct fine_sampler *fine, struct task_table *table);
/* Whether its history holds all that a task has done. */
bool fine_sampler_has_watched(const struct fine_sampler *fine, const struct counted_task *task);
/* All the task's runs from `since` on, in order; NULL if some are not known. */
const interval_vec *fine_sampler_runs(const struct fine_sampler *fine, struct counted_task *task,
                                      uint64_t since);
uint64_t fine_sampler_draw(struct fine_sampler *fine, uint64_t limit);
void fine_sampler_free(struct fine_sampler *fine);
