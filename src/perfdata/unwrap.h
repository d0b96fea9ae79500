/* Unpacks a file that was compressed as a whole, with gzip or zstd. */
#pragma once

#include "base/common.h"

enum unwrapping {
    UNWRAP_WHOLE,
    UNWRAP_CUT,       /* or damaged: all before that place was written */
    UNWRAP_TOO_LARGE, /* it has passed 128 MB, and 1,000 times the bytes that it came from */
    UNWRAP_FAILED,    /* errno says why */
};

bool is_wrapped(struct bytes file);
enum unwrapping unwrap(struct bytes file, int fd);
