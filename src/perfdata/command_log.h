/* The content of an EXTENSION_COMMANDS message: what procfs showed as the command lines of
 * processes. Each message stands alone, and docs/format.md describes its bytes. */
#pragma once

#include "records/record.h"

struct logged_command {
    int32_t pid;
    int32_t parent; /* of a process that ran before the recording; or 0 */
    uint64_t time;  /* just after it was read, on the samples' clock */
    const char *line;
};

/* Appends a message of its own. */
void command_log_pack(byte_vec *out, const struct logged_command *command);
/* Returns false at the end, or with the cursor failed. The line points into the message. */
bool command_log_next(struct cursor *message, struct logged_command *command);
