/* The ratios that are shown beside counts. */
#pragma once

#include "host/host.h"
#include "stat/count_row.h"

/* Sets the metric of each of one scope's rows. */
void derive_metrics(struct count_row *const *rows, size_t count, double elapsed_seconds);

/* The events for --topdown on this machine, as text for the parser, which the caller frees.
 * NULL if it has none. */
char *topdown_events(const struct host *host);
