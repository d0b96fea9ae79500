/* A list of named events. Parsing fills it (parse.h), its user adjusts each attr, and then it is
 * opened (descriptors.h). A zeroed list is empty. */
#pragma once

#include "base/arena.h"
#include "host/cpus.h"

#include <linux/perf_event.h>

/* Times that uncork takes itself. Such an event is never opened. */
enum event_tool { TOOL_NONE, TOOL_DURATION, TOOL_USER_TIME, TOOL_SYSTEM_TIME };

/* What the user wrote on the event itself, which a command's general options must not override. */
enum event_given {
    GIVEN_PERIOD = 1 << 0,     /* period= or freq=: attr.sample_period and attr.freq */
    GIVEN_LEVELS = 1 << 1,     /* :u, :k or :h */
    GIVEN_SIDES = 1 << 2,      /* :G or :H */
    GIVEN_INHERIT = 1 << 3,    /* inherit or no-inherit: attr.inherit */
    GIVEN_OVERWRITE = 1 << 4,  /* overwrite or no-overwrite: attr.write_backward */
    GIVEN_TIME = 1 << 5,       /* time=: PERF_SAMPLE_TIME in attr.sample_type */
    GIVEN_MAX_STACK = 1 << 6,  /* max-stack=: attr.sample_max_stack */
    GIVEN_CALL_GRAPH = 1 << 7, /* call-graph=: call_graph */
    GIVEN_STACK_SIZE = 1 << 8, /* stack-size=: stack_size */
    GIVEN_NAME = 1 << 9,
};

struct event {
    const char *name;         /* as perf shows it; a fallback changes it */
    const char *written_name; /* before any fallback */
    /* Parsing sets what says which event it is, and what is `given`. Tracepoints and breakpoints
     * start with a period of 1. Opening sets `disabled`, `enable_on_exec` and `inherit`. */
    struct perf_event_attr attr;
    unsigned given;
    enum event_tool tool;

    size_t leader; /* an index: its own if it leads or stands alone, and else a lower one */
    const char *group_name;
    /* One written event becomes several where several PMUs have it. They share this number. */
    size_t origin;

    const char *pmu;        /* its name in sysfs, or NULL */
    const char *alias;      /* the name that this PMU has for it, or NULL */
    cpu_set cpus;           /* where that PMU counts; empty for anywhere */
    bool cpu_wide;          /* counts all that happens on a CPU, not a thread */
    const char *tracepoint; /* "system:event", or NULL */
    const char *filter;
    const char *cgroup;

    const char *unit; /* never NULL */
    double scale;     /* turns a count into that unit */
    bool is_level;    /* reads as a present level, not as a running total */
    bool per_core;    /* percore */

    const char *call_graph; /* "fp", "dwarf", "lbr" or "no" */
    uint64_t stack_size;
    bool sample_read;  /* :S */
    bool most_precise; /* :P; opening finds the highest level that works */
    bool weak_group;   /* :W; it leaves its group rather than fail */

    bool always_on; /* never paused: for one that tracks threads and maps */
    bool implicit;  /* uncork chose it, not the user */

    /* What opening found. */
    bool accepted;    /* the kernel took it: the attr is final */
    bool unsupported; /* it was left out */
    bool user_only;   /* for lack of privileges */
    bool recovered;   /* yet its whole count came from another source */
    bool enabled;
    const struct error *unsupported_because; /* NULL if it is implicit */
};

struct event_list {
    VEC(struct event) all; /* adding one moves the others */
    size_t origins;
    uint64_t reported_losses; /* so that opening mentions each missing feature once */
    struct arena arena;       /* holds all that the events point to */
};

/* Appends an event that stands alone. */
struct event *event_list_add(struct event_list *list, const char *name, uint32_t type,
                             uint64_t config);
void event_list_free(struct event_list *list);

static inline size_t event_index(const struct event_list *list, const struct event *event)
{
    return (size_t)(event - list->all.items);
}

static inline bool event_leads(const struct event_list *list, const struct event *event)
{
    return event->leader == event_index(list, event);
}

/* How many events its group has; 1 if it stands alone. */
size_t event_group_size(const struct event_list *list, const struct event *event);

/* Whether it is that generic event, on whichever kind of core. */
bool event_is(const struct event *event, uint32_t type, uint64_t config);
bool event_is_clock(const struct event *event);
