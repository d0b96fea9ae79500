/* The time of a process that has ended is owed until it turns up in its parent's count. That of an
 * orphan never does, nor that of a child whose parent ignores SIGCHLD. Such a debt would swallow as
 * much of the time that only parents count. */
#pragma once

#include "base/clock.h"
#include "sources/cputime/task_table.h"

/* A parent's count of its children is two figures, each rounded down to 10 ms. */
#define CHILDREN_ROUNDING_NS (20 * (int64_t)NS_PER_MS)

/* A zeroed one is empty. */
struct debt {
    pid_vec ended;   /* processes that may yet be waited for */
    unsigned rounds; /* for which there was none, and yet time was owed */
    int64_t least;   /* that was owed in them */
};

void debt_add_process(struct debt *debt, pid_t pid);
/* To follow each reading of all clocks. Returns the part of `owed` that will never turn up. */
int64_t debt_write_off(struct debt *debt, int64_t owed, const struct task_table *table,
                       const struct host *host);
void debt_free(struct debt *debt);
