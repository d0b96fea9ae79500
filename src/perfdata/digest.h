/* A hash of where a sample was taken, by which a view knows one that repeats an earlier one. */
#pragma once

#include "perfdata/framer.h"

enum digest_kind { DIGEST_NONE, DIGEST_OF_PLACE, DIGEST_OF_STACK };

/* Covers the event, the thread and the addresses. It is 0 for other records, and for a sample
 * whose stack is not all in its callchain. */
uint64_t record_digest(const struct record *record, enum digest_kind kind);
