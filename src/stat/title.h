#pragma once

#include "measure/measurement.h"

/* What is measured, as perf's heading has it: "'sleep 1'", "process id '12'", "'system wide'". */
void put_stat_title(struct output *title, const struct measurement *measurement);
