/* A thread on each CPU that wakes at each sample there, and so takes the CPU from the thread that
 * was sampled. Nothing runs, and samples cost no more, while they are switched off. */
#pragma once

#include "perfdata/framer.h"
#include "record/drain/rings.h"
#include "record/same_cpu/obstacles.h"

#include <pthread.h>
#include <stdatomic.h>

struct same_cpu_recording {
    const struct descriptors *descriptors;
    const struct metadata *live;
    const struct rings *rings;
    int realtime_priority;    /* 0 for none */
    bool only_counts_threads; /* with its records of switches, for latency */
};

struct readers_options {
    struct same_cpu_recording recording;
    /* Gets the sample that woke a reader. Readers call it at the same time. */
    void (*on_sample)(void *context, const struct record *sample);
    void *context;
};

struct reader;

enum readers_state { READERS_OFF, READERS_ON, READERS_AT_WAITS_TOO };

struct readers {
    struct readers_options options;
    VEC(struct reader *) by_cpu;
    _Atomic enum readers_state state;
    atomic_bool must_stop;
    enum same_cpu_obstacle obstacle; /* why some CPU has none */
};

/* Whether an event's samples come at a steady rate. */
bool attr_suits_readers(const struct perf_event_attr *attr);
/* Whether it is the scheduler's event behind --off-cpu, which samples a thread as it leaves its
 * CPU. */
bool attr_samples_waits(const struct perf_event_attr *attr);

/* The first switching on starts the threads. They must not move from then on. */
void readers_switch(struct readers *readers, enum readers_state state);
void readers_free(struct readers *readers);
