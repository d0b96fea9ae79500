/* Starts Node or a JVM with the flags that make it name its functions in a perf map.
 *
 * The flags go on the command line of that one process. In the environment they would reach its
 * children, whose files nobody removes, and a JVM would announce them. Wherever a flag could change
 * what the program does, the command is run as it was given. A zeroed one does just that. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct launch {
    text_vec words; /* the command with the flags, and a NULL; or empty */
    struct arena arena;
};

void launch_plan(struct launch *launch, char *const *command, const struct notes *notes);
/* For a forked child, with the launch. Returns if the command is to be run as it was given. */
void launch_exec(const void *context);
void launch_free(struct launch *launch);
