/* The annotate screen. */
#pragma once

#include "annotate/annotation.h"
#include "tui/terminal.h"

/* Of several functions it first asks which. `whole` is what all of the event's samples weigh. */
void browse_annotations(struct terminal *terminal, struct annotator *annotator,
                        const sampled_function_vec *functions, const char *event,
                        struct weight whole);
