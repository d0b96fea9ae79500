/* Every process of a recording, with its parent, its lifetime and the programs that it ran. Unlike
 * `struct tasks`, this keeps those that have ended. A zeroed table is empty. */
#pragma once

#include "perfdata/framer.h"

/* What a process runs from its fork or from an exec, until its next exec. */
struct program {
    struct process *process;
    struct program *earlier;           /* with the same pid; or NULL */
    const struct program *forked_from; /* until its first exec; or NULL */
    uint64_t begin;                    /* 0 if it was running already */
    const char *name;                  /* its first thread's last; or NULL */
    const char *line;                  /* after processes_finish(); NULL if unknown */
};

struct process {
    int32_t pid;
    const struct process *parent; /* or NULL. In a damaged file, parents may form a circle. */
    const struct program *last;
    uint64_t begin, end; /* 0 if that was not during the recording */
};

struct processes {
    bool are_followed; /* for a view to set before it reads, since most have no use for them */
    bool has_lines;
    VEC(struct program *) programs; /* in the order of their beginning */
    struct map latest;              /* programs, by pid */
    struct interner texts;
    struct arena arena;
};

/* Takes records in time order, and ignores those that change nothing. */
void processes_apply(struct processes *processes, const struct record *record);
/* Makes up a process that no record has introduced. */
struct program *processes_current(struct processes *processes, int32_t pid);
/* After the last record: gives the programs their command lines. Fails if those are damaged. */
bool processes_finish(struct processes *processes, const struct metadata *metadata);
/* Takes NULL, and frees the table itself too. */
void processes_free(struct processes *processes);
