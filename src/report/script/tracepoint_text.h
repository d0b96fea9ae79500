/* The fields of a tracepoint's sample, decoded by libtraceevent. */
#pragma once

#include "base/output.h"
#include "perfdata/tracing.h"
#include "session/source.h"

/* The format of a sample. NULL if it is no tracepoint, or if its raw data is
 * missing or does not fit the format. */
struct tep_event *sample_tracepoint(struct sample_source *source,
                                    const struct resolved_sample *sample);
/* As the tracepoint itself words them. */
void put_tracepoint_fields(struct output *out, struct sample_source *source,
                           const struct resolved_sample *sample, struct tep_event *format);

/* Reads a number, widening it by its sign. */
uint64_t tracepoint_number(struct tep_format_field *field, struct bytes raw);
/* The bytes of a field whose size varies. */
struct bytes tracepoint_variable_part(struct tep_format_field *field, struct bytes raw);
