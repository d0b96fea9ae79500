/* The report as screens to explore. */
#pragma once

#include "report/report.h"

enum browse_result { BROWSE_DONE, BROWSE_NO_SAMPLES, BROWSE_FAILED };

/* Reads the session to its end, and returns when the user quits. */
enum browse_result browse_report(struct session *session, const struct report_options *options,
                                 struct error *error);
