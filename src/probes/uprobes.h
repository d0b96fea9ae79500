/* Defines uprobes as tracepoints. The uprobe PMU would be simpler, but its events hold a pointer to
 * a path, which the kernel follows anew in each process that forks, and so fails the fork. */
#pragma once

#include "base/vec.h"

struct uprobes {
    int tracefs, control;
    char group[48];
    unsigned count;
};

/* Uses a mount of tracefs that no one else sees. Fails for a user without the privileges. */
bool uprobes_open(struct uprobes *uprobes);
/* One tracepoint for all those places of a file, or for the returns of functions that start there.
 * Returns its id, or -1. */
int64_t uprobes_define(struct uprobes *uprobes, int file, const uint64_t *offsets, size_t count,
                       bool on_return);
/* Removes the tracepoints, whose events must have been closed. A zeroed one needs no closing. */
void uprobes_close(struct uprobes *uprobes);
