/* Small screens that any other can open. Each returns when the user leaves it. */
#pragma once

#include "tui/terminal.h"

/* Returns whether one was chosen. `choice` is where the cursor starts, and where it ended. */
bool dialog_choose(struct terminal *terminal, const char *title, const text_vec *items,
                   size_t *choice);
/* Breaks lines that are too long. */
void dialog_show(struct terminal *terminal, const char *title, const char *text);

static inline bool key_leaves(int key)
{
    return key == 'q' || key == PRESSED_ESCAPE || key == INPUT_ENDED;
}
