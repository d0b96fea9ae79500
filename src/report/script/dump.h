/* Views of a recording's records as they are stored, for when the file itself is in question. */
#pragma once

#include "base/output.h"
#include "perfdata/reader.h"

/* Counts the records by type and the samples by event; if `verbose`, first prints each record. */
void print_record_counts(struct output *out, struct reader *reader, bool verbose);
