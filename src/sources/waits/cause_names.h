/* Puts what a look has seen into words, and recalls it for the waits that no look caught. */
#pragma once

#include "sources/waits/findings.h"
#include "symbols/variables.h"
#include "tasks/tasks.h"

struct named_cause {
    enum wait_reason reason;
    char object[OBJECT_SIZE];
};

static inline struct wait_cause wait_cause_of(const struct named_cause *named)
{
    return (struct wait_cause){.reason = named->reason, .object = named->object};
}

/* A zeroed one is ready, once `tasks` is set. */
struct cause_names {
    struct tasks *tasks;
    struct variables variables;
    struct map by_stack; /* of struct named_cause */
    struct arena arena;
};

/* `thread` has the ids of the one that waits. */
struct named_cause cause_names_find(struct cause_names *names, const struct sample *thread,
                                    const struct seen_cause *cause);

/* A wait at the same place in the kernel and the program has the same reason. It is taken to have
 * the same object too, unless the waits there have had several. */
void cause_names_remember(struct cause_names *names, uint64_t stack,
                          const struct named_cause *cause);
/* NULL if no wait with that stack has been caught. */
const struct named_cause *cause_names_recall(const struct cause_names *names, uint64_t stack);
void cause_names_free(struct cause_names *names);
