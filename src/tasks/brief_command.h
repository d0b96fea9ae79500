/* A command line in a few words, for a label. */
#pragma once

#include "tasks/processes.h"

/* Its program, and of a long line only what that works on: "cc1 parser.c", "ld -o server". A
 * program without a line goes by its name. The caller frees it. */
char *brief_command(const struct program *program);
