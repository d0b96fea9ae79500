/* What `profile` and `view` print: a screenful that says where the time went. */
#pragma once

#include "base/output.h"
#include "profile/history.h"

/* Of the first event that has samples. No line is wider than `width`, if that is 60 or more. */
void print_summary(struct output *out, const struct history *history, int width);
/* Whether the recording has no samples only because its threads hardly ran, as the summary says. */
bool is_idle_run(const struct history *history);
