/* Reads the command line of each new process while it lives, and logs it with its secrets masked
 * (perfdata/command_log.h). The rings are drained every 18 ms at least, so a shorter process may be
 * missed. */
#pragma once

#include "base/map.h"
#include "host/host.h"
#include "perfdata/metadata.h"

struct command_lines {
    const struct host *host; /* NULL switches it off */
    const struct metadata *live;
    VEC(struct unread_process) unread;
    struct map positions; /* in that, plus one; by pid */
};

/* Takes the records of a drain, from `start` on, and appends to them. */
void command_lines_follow(struct command_lines *lines, byte_vec *records, size_t start);
void command_lines_free(struct command_lines *lines);
