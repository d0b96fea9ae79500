/* What runs at each call in Maglev's code, by what V8 keeps for deoptimising it. This is for
 * V8 13.6, where that code has no table of positions. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

struct v8_safepoint {
    uint32_t return_offset;
    uint32_t deoptimization; /* the number of its entry */
};

typedef VEC(struct v8_safepoint) v8_safepoint_vec;

/* Takes what follows the instructions. Appends those that can be deoptimised, in rising order. */
void v8_read_safepoints(struct bytes metadata, v8_safepoint_vec *safepoints);

/* A frame of the interpreter that optimised code stands for. */
struct v8_translated_frame {
    int64_t bytecode_offset;
    int64_t literal; /* that has its SharedFunctionInfo */
};

#define V8_TRANSLATED_FRAME_LIMIT 16

/* Reads the translation at an offset. Returns the number of its frames, outermost first, or 0. */
size_t v8_translate(struct bytes translations, size_t offset,
                    struct v8_translated_frame frames[V8_TRANSLATED_FRAME_LIMIT]);
