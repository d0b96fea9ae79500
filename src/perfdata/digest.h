/* A hash of where a sample was taken. It is worked out ahead of the sample's turn, on another
 * thread if there is one, so that a view can start to fetch what it knows of that place. */
#pragma once

#include "perfdata/framer.h"

enum digest_kind { DIGEST_NONE, DIGEST_OF_LEAF, DIGEST_OF_STACK };

/* Covers the thread and the addresses. It is 0 for records that are no samples. */
uint32_t record_digest(const struct record *record, enum digest_kind kind);
