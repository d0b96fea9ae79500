/* An interpreter's frames are not on the stack that the shim copies. So in a process that has one,
 * a thread waits at each sample until one of these threads has read them.
 *
 * There is one for each ring, and it moves to the CPU of the thread that asks. The two then take
 * turns there, which is several times quicker than waking another CPU. */
#pragma once

#include "records/sample.h"
#include "sources/heap/channel.h"

#include <pthread.h>

struct frame_reader {
    bool (*has_interpreter)(void *context, pid_t pid);
    /* On any thread. Keeps the frames for the sample with this one's thread and time. */
    void (*read)(void *context, const struct sample *sample);
    void *context;
};

struct responder {
    const struct responders *all;
    struct heap_question *question;
    pthread_t thread;
    uint32_t cpu; /* that it is bound to */
};

/* A zeroed one has no threads. It must not move once it has. */
struct responders {
    struct frame_reader reader;
    clockid_t clock;
    struct responder each[HEAP_RING_COUNT];
    size_t count;
    atomic_bool must_stop;
};

/* Has the threads of that process ask from now on, if it has an interpreter. */
void responders_meet(struct responders *responders, const struct heap_channel *channel, pid_t pid);
void responders_stop(struct responders *responders);
