/* Empties the rings, and does at once what needs a process alive. It never waits for anything slow:
 * all other work on the records is the pipeline's. One thread calls these. */
#pragma once

#include "record/drain/ring_group.h"
#include "record/process/mapped_files.h"
#include "record/process/synthesize.h"

typedef VEC(int) fd_vec;

struct task_record_place {
    uint64_t time;
    size_t offset;
};

struct drainer {
    /* With `lists_processes`, a sampled process that no record has described is described. */
    struct ring_group_options options;
    struct synthesizer synthesizer;
    struct mapped_files *held;
    /* Optional. Gets each record about tasks, in time order, after `held`. */
    void (*on_task_record)(void *context, const struct record *record);
    void *context;
    struct rings rings;

    VEC(struct ring_group) groups; /* the first has no thread, but the caller's */
    VEC(byte_vec) parts;           /* what the other groups gave, for the caller to take */
    struct ring_group_findings findings;
    uint64_t drained_at;
    int64_t thread_count; /* of those that records have told of */
    bool is_prepared_for_load;

    VEC(struct task_record_place) task_records; /* of this round */
    uint64_t tracker_losses;                    /* records about tasks and maps */
};

/* `synthesizer` and `rings` are yet to be set. It must not move once it has been divided. */
struct drainer drainer_of(struct ring_group_options options, struct mapped_files *held);
/* Shares out the rings. */
void drainer_divide(struct drainer *drainer, size_t group_count);
/* Returns the nanoseconds between drainings, and appends the descriptors that call for more. */
uint64_t drainer_plan_wake_ups(const struct drainer *drainer, fd_vec *fds);
/* Starts the groups' threads. */
bool drainer_start(struct drainer *drainer, struct error *error);

/* Appends the records that describe a running process, unless that has been done. */
void drainer_describe_process(struct drainer *drainer, pid_t pid, byte_vec *out);
/* Appends a round to `out` and `parts`: at least all that the forward rings held when the last one
 * ended. Samples past `room` bytes are dropped and counted; nothing else is. */
void drainer_drain(struct drainer *drainer, size_t room, byte_vec *out);
/* Makes the next round hold all that is there by then, in the overwrite rings too. */
void drainer_take_all_next(struct drainer *drainer);
void drainer_free(struct drainer *drainer);
