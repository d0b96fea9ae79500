/* The tables of `perf report --stdio`. */
#pragma once

#include "report/report_options.h"

/* Reads the session to its end. Returns how many samples it chose. */
uint64_t print_report(struct output *out, struct session *session,
                      const struct report_options *options);
