/* Unpacks a file that was compressed as a whole, with gzip or zstd. */
#pragma once

#include "base/common.h"

bool is_wrapped(struct bytes file);
/* Writes all that can be unpacked: what a cut or damaged file lacks shows when the result is read.
 * Fails only if a write does, with the cause in errno. */
bool unwrap(struct bytes file, int fd);
