/* The open descriptors of a list of events: one for each event, thread and CPU.
 *
 * All are opened switched off. So rings can be mapped or redirected at leisure, by walking `all`
 * before anything is enabled, and copies that threads have inherited meanwhile use them too.
 *
 * An event's first opening settles its attr: it falls back to what this kernel and this user's
 * privileges allow, and says so in a note. */
#pragma once

#include "events/open.h"

struct descriptor {
    int fd;
    uint32_t event; /* its index in the list */
    int cpu;        /* -1 for any */
    pid_t tid;      /* -1 for any */
    uint64_t id;    /* the kernel's, as samples carry it */
};

struct descriptors {
    struct event_list *events; /* not to be added to from now on */
    struct open_options options;
    /* A group's descriptors for one thread and CPU are together, the leader's first. */
    VEC(struct descriptor) all;
    VEC(int) idle_fds; /* of events that are never enabled */
    cpu_set online;    /* read when first needed */
};

/* On failure the error has the cause, the remedy and the errno. */

/* Opens the events that follow threads, or else none of them. */
bool descriptors_open_thread(struct descriptors *set, pid_t tid, struct error *error);
/* Opens the events that are `cpu_wide`, on those CPUs, or on all if there are none. */
bool descriptors_open_cpus(struct descriptors *set, const cpu_set *cpus, struct error *error);

/* This also takes the inherited copies from that thread's descendants. */
void descriptors_close_thread(struct descriptors *set, pid_t tid);
void descriptors_close(struct descriptors *set);

/* Enables the events that should start and that no exec will. */
bool descriptors_start(struct descriptors *set, struct error *error);
/* Switches the events of that name with their groups, or if it is NULL all that are not always on.
 */
bool descriptors_switch(struct descriptors *set, const char *name, bool on, struct error *error);
/* Disables everything. */
void descriptors_stop(struct descriptors *set);

static inline struct event *event_of(const struct descriptors *set,
                                     const struct descriptor *descriptor)
{
    return &set->events->all.items[descriptor->event];
}
