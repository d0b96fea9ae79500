/* Turns the frames of `perf script` text into those of views, each distinct one once. */
#pragma once

#include "session/frames.h"

/* A zeroed one is empty. */
struct script_frames {
    struct interner texts;
    frame_vec frames; /* by text */
};

/* Takes one of a script_input's frames. The mark of a truncated stack becomes `label_truncated`,
 * with the mark's address. */
struct frame script_frames_find(struct script_frames *known, struct bytes text, bool in_stack,
                                struct binaries *binaries, struct symbols *symbols);
void script_frames_free(struct script_frames *known);
