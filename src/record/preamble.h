/* What a recording says before its first sample: of itself, and of what was running already.
 * Both append records to `out`. */
#pragma once

#include "measure/measurement.h"
#include "measure/sampling.h"
#include "record/drain/drainer.h"

/* Fills in `stored` but for the hardware, and tells the drainer how to describe processes. */
bool preamble_describe_recording(struct metadata *stored, const struct descriptors *set,
                                 const struct sampling_options *sampling, char *const *command_line,
                                 struct drainer *drainer, byte_vec *out, struct error *error);
/* Unless the target is a command, this starts the tracker. */
void preamble_describe_target(const struct measurement *measurement, struct drainer *drainer,
                              byte_vec *out);
