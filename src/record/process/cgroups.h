/* Tells of the cgroups that exist before recording starts. */
#pragma once

#include "record/process/synthesize.h"

/* Appends a record with the id and the path of each. */
void synthesize_cgroups(const struct synthesizer *synthesizer, byte_vec *out);
