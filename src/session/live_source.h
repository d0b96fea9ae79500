/* The samples of a running recorder, which offers its records one at a time. */
#pragma once

#include "session/source.h"

/* `metadata` describes the records, and must outlast the source. Returns NULL on failure. */
struct sample_source *live_source_open(struct metadata *metadata,
                                       const struct symbol_options *options, struct error *error);
/* Read the source to its end after each record. Threads that have ended are soon forgotten. */
void live_source_offer(struct sample_source *source, const struct perf_event_header *header);
