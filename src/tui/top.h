/* The screen of `top`. It never waits for a key, since its caller has rings to drain. */
#pragma once

#include "report/top_text.h"
#include "tui/terminal.h"

/* The terminal stays the caller's. */
struct top_screen *top_screen_open(struct terminal *terminal, struct top_sink *list);
/* Takes the keys that have come, and draws. Returns false when the user has quit. */
bool top_screen_update(struct top_screen *screen, const struct top_status *status);
void top_screen_close(struct top_screen *screen);
