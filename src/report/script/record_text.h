/* A record that is no sample, as perf words it: "PERF_RECORD_COMM: sleep:12/12". */
#pragma once

#include "base/output.h"
#include "perfdata/framer.h"

/* Ends the line. */
void put_record_text(struct output *out, const struct record *record);
