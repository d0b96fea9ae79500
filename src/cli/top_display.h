/* Shows top's list, as plain tables or on a screen. It has a thread of its own, since a full pipe
 * or a stopped terminal must not hold up the draining of the rings. */
#pragma once

#include "report/top_text.h"

struct top_display_options {
    struct top_sink *list;
    bool wants_screen;
    uint64_t entries;     /* in a table */
    uint64_t table_limit; /* 0 for none */
};

/* The thread takes over the caller's blocked signals. */
struct top_display *top_display_start(const struct top_display_options *options,
                                      struct error *error);
/* Never waits. Returns false once the user has quit, or no more can or should be shown. */
bool top_display_update(struct top_display *display, const struct top_status *status,
                        uint64_t version);

/* Gives the screen back and prints a `last` table, unless that is NULL. Waits for up to
 * `timeout_ns`, and returns whether all is written; it can be called again. */
bool top_display_finish(struct top_display *display, const struct top_status *last,
                        uint64_t timeout_ns);
/* Once it has finished. Returns `status`, or else `failure` or the status for a failed write. */
int top_display_close(struct top_display *display, int status, int failure);
/* For one that cannot finish: restores the terminal's modes, and ends the process. */
_Noreturn void top_display_abandon(struct top_display *display, int status);
