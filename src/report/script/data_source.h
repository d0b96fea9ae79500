/* Where a sampled memory access was served from, in perf's words. */
#pragma once

#include "base/output.h"

void put_data_source(struct output *out, uint64_t source);
