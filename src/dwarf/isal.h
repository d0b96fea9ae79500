/* Inflates piece by piece with ISA-L, whose vector code is twice as fast as zlib. The library is
 * loaded on first use. */
#pragma once

#include "base/common.h"

/* Takes a stream of under 4 GB, without a header. Returns NULL if the library is not there.
 * The caller frees the result. */
struct inflate_state *isal_start(struct bytes deflated);
/* Returns whether there were `size` more bytes. */
bool isal_read(struct inflate_state *state, uint8_t *out, uint32_t size);
