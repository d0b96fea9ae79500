/* Records a measurement's samples into a file, from start to end. */
#pragma once

#include "record/options.h"

/* Returns the exit status. If that is for a failure of uncork's or of the exec, `error` has a
 * message; otherwise its message is empty. */
int record_measurement(const struct recorder_options *options, struct error *error);
