/* A place in the text of `perf script`: an address, and then any of a function, its offset and a
 * binary. The next line may have a source line. */
#pragma once

#include "base/common.h"

#define INLINED_MARK " (inlined)"

/* Its texts point into the lines, and are NULL where those have none. */
struct script_frame {
    uint64_t address, distance;
    const char *function, *binary, *file;
    uint32_t line;
};

/* Cuts the text up in place. Other fields may follow the place in a sample's first line, but not
 * in a line of its stack. */
struct script_frame script_frame_parse(char *text, bool in_stack);
void script_frame_add_source(struct script_frame *frame, char *text);

/* Returns what follows the address that starts a line, or NULL. */
const char *script_frame_skip_address(const char *line);
