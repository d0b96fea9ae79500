/* The screen of `top`. It never waits for a key, since its caller has rings to drain. */
#pragma once

#include "events/event.h"
#include "report/top_text.h"
#include "tui/terminal.h"

/* `event_count` leaves out the tracker. The terminal stays the caller's. */
struct top_screen *top_screen_open(struct terminal *terminal, struct hotlist *list,
                                   const struct event *events, size_t event_count);
/* Takes the keys that have come, and draws. Returns false when the user has quit. */
bool top_screen_update(struct top_screen *screen, const struct top_status *status);
void top_screen_close(struct top_screen *screen);
