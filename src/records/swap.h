/* Turns records from a machine of the other byte order into this machine's, in place. */
#pragma once

#include "records/record.h"

void swap_header(struct perf_event_header *header);
void swap_attr(struct perf_event_attr *attr);

/* Swaps the body of a kernel record whose header is native already. A tracepoint's raw data and
 * copied stack bytes stay as they are: only their readers know their fields. */
void swap_kernel_record(const struct perf_event_attr *attr, struct perf_event_header *header);
