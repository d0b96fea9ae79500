/* The one model of a sample that every view reads, whatever it came from. */
#pragma once

#include "regions/regions.h"
#include "tasks/processes.h"
#include "tasks/tasks.h"

/* What a sample can count for. session/weights.h has their names and units. */
enum value_index {
    VALUE_SAMPLES, /* 1, unless it stands for several, as a line of folded text does */
    VALUE_PERIOD,  /* in its event's unit */
    VALUE_TIME,    /* in microseconds; 0 if its event tells no time */
    VALUE_LATENCY, /* its period, divided by the number of threads that were running */
    VALUE_BLAME,   /* the microseconds that others waited meanwhile; a session sets it */
    /* Estimates, for a sample of the heap. A session sets them; see session/heap.h. */
    VALUE_LIVE,      /* the bytes that are held at the end */
    VALUE_PEAK,      /* those that are held when the heap is largest */
    VALUE_ALLOCATED, /* in bytes */
    VALUE_ALLOCATIONS,
    VALUE_COUNT
};

enum thread_state { THREAD_RUNNING, THREAD_SLEEPING, THREAD_PREEMPTED };

/* What stands for the thread and the binary of folded text, and for its event. */
#define FOLDED_NAME "[folded]"
#define FOLDED_EVENT "samples"

/* One of the inputs that a source reads. */
struct origin {
    const char *name;
    const struct metadata *metadata; /* NULL for folded text, which has no times or threads */
    uint32_t number;                 /* counts up from 0, in the order of reading */
    struct folded_input *folded;     /* of folded text, while it is open */
    struct processes *processes;     /* NULL for text, and for a running recorder */
    bool is_script_text;             /* so a tracepoint's payload is its fields as text */
    bool lacks_periods, lacks_pids;  /* as text may */
};

/* Its frames cost time to find, so a view asks its source for them only if it shows them. The
 * sample is valid until the source's next one. */
struct resolved_sample {
    const struct origin *origin;
    const struct recorded_event *event;
    const struct thread *thread;
    const struct region *region; /* its thread's innermost, or NULL */
    int32_t cpu;                 /* or -1 */
    uint32_t parallelism;        /* how many threads were running; or 0 */
    enum thread_state state;
    /* A wait is a span of time, and a sample of running code is a point. Both are 0 if unknown. */
    uint64_t begin, end;
    uint64_t values[VALUE_COUNT];

    /* As stored, for the views that print the rest of its fields. NULL for a sample that only
     * stands for CPU time that had none. */
    const struct record *record;
    /* Samples of one origin with the same addresses and the same version of maps have the same
     * frames. It is 0 if the frames do not follow from the record's addresses. */
    uint64_t maps_version;
    bool has_leaf_among_callers; /* perhaps: so its address alone does not tell the leaf */
};

/* NULL unless processes are followed. Short processes without a sample are added up under their
 * parent's pid, and have none either. */
static inline const struct program *sample_program(const struct resolved_sample *sample)
{
    struct processes *processes = sample->origin->processes;
    if (!processes || !processes->are_followed)
        return NULL;
    const struct program *program = processes_current(processes, sample->thread->pid);
    bool is_of_children =
        sample->thread->tid < 0 && strcmp(sample->thread->name, program->name ?: "") != 0;
    return is_of_children ? NULL : program;
}

static inline const char *thread_state_name(enum thread_state state)
{
    return (const char *[]){"running", "sleeping", "preempted"}[state];
}
