/* The part of a profile that the browser looks at: one event, and perhaps one thread or binary. */
#pragma once

#include "profile/profile.h"
#include "tui/terminal.h"

struct zoom {
    uint32_t event;
    const char *comm; /* with `tid`; NULL for all threads */
    int32_t tid;
    const struct binary *binary; /* that the samples fell into; NULL for all */
};

/* A profile with only those buckets. They are all that it owns, and the caller frees them. */
struct profile zoom_apply(const struct zoom *zoom, const struct profile *profile);
/* Moves on to the next event with samples, round the end. Returns false if there is none. */
bool zoom_next_event(struct zoom *zoom, const struct profile *profile);
/* Asks the user, starting at the heaviest thread called `comm`. Returns whether one was chosen. */
bool zoom_choose_thread(struct zoom *zoom, const struct profile *profile, struct terminal *terminal,
                        const char *comm);
