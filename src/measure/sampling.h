/* What each sample holds: from the options of `record` to the attrs of its events. */
#pragma once

#include "base/error.h"
#include "events/event.h"

/* Not round, so that samples do not fall in step with a program's timers. */
#define USUAL_FREQUENCY 999
#define SPARING_FREQUENCY 499
#define HEAP_FREQUENCY 99 /* leaves most of the cost to the heap's samples */
#define FREQUENCY_HIGHEST UINT64_MAX
#define STACK_COPY_LIMIT 65528
#define WAKING_TRACEPOINT "sched:sched_waking"

enum stack_method {
    STACKS_USUAL,
    STACKS_NONE,
    STACKS_DWARF,
    STACKS_FRAME_POINTERS,
    STACKS_BRANCHES
};

struct stack_options {
    enum stack_method method; /* usually DWARF, but none for a tracepoint */
    uint64_t limit;           /* bytes to copy, or frames to follow; 0 for the default */
};

/* "dwarf[,SIZE]", "fp[,FRAMES]", "lbr" or "no". */
bool stack_options_parse(struct stack_options *stacks, const char *text, struct error *error);
/* A list such as "any_call,u". */
bool branch_filter_parse(uint64_t *type, const char *text, struct error *error);

/* What ran before the recording, and is described in it unless --synth leaves it out. */
enum synthesized { SYNTH_TASKS = 1, SYNTH_MAPS = 2, SYNTH_CGROUPS = 4, SYNTH_ALL = 7 };

struct heap_options {
    bool is_on;        /* adds an event for it, before that of waits */
    uint64_t interval; /* the mean bytes between samples; 0 lets it grow with the heap's churn */
};

struct sampling_options {
    uint64_t frequency, period; /* 0 if not given */
    bool is_sparing;            /* if neither is, half the usual rate will do */
    bool is_strict;             /* fails if the frequency is not allowed */
    struct stack_options stacks;
    bool user_stacks_only, kernel_stacks_only;
    bool keeps_stack_bytes; /* for a reader to unwind */
    bool stores_period;
    bool overwrites; /* rings keep the newest samples, for events that do not say */
    bool raw, addresses, weights, cpus, physical_addresses, data_page_sizes, code_page_sizes;
    bool identifiers, cgroups;
    uint64_t user_registers, interrupt_registers; /* masks */
    bool switches, namespaces;
    bool latency; /* switches too, and a mark at each pause */
    bool omits_command_lines;
    bool thread_counts;     /* each thread leaves its counts when it ends */
    bool all_build_ids;     /* also of the binaries that have no samples */
    unsigned unsynthesized; /* of enum synthesized */
    bool waits;             /* adds an event for them, and for root one for wakers */
    struct heap_options heap;
    uint64_t branch_type;
    bool has_clock;
    int clock;
};

/* Sets the attrs, and appends the tracker: an event that never pauses, and that reports tasks and
 * maps through rings of its own, where no flood of samples can crowd them out. */
bool sampling_configure(struct event_list *events, const struct sampling_options *options,
                        bool cpu_wide, const struct host *host, const struct notes *notes,
                        struct error *error);

/* The attr that describes an event's samples as they are stored. The first event's also takes on
 * the tracker's part. */
struct perf_event_attr sampling_stored_attr(const struct event_list *events,
                                            const struct event *event,
                                            const struct sampling_options *options);

/* The events that --off-cpu adds. The second comes last but for the tracker, and is not stored. */
bool event_samples_waits(const struct event *event);
bool event_samples_wakers(const struct event *event);

static inline const struct event *tracker_of(const struct event_list *events)
{
    return &vec_last(&events->all);
}
