/* V8's tables from an offset in bytecode or machine code to a position in a script. */
#pragma once

#include "base/cursor.h"
#include "runtimes/v8/layout.h"

#define V8_NOT_INLINED (-1)

struct v8_position {
    int32_t in_script; /* counts UTF-16 units; -1 if it is unknown */
    int32_t inlining;  /* the number of the inlined call that it lies in */
};

struct v8_position v8_position_decode(uint64_t packed);

/* Steps through a table, from v8_positions_over(). */
struct v8_positions {
    struct cursor cursor;
    int flag_bits;
    uint64_t code_offset; /* from here on the code has this position; the first may be -1 */
    uint64_t packed;
};

struct v8_positions v8_positions_over(const struct v8_layout *layout, struct bytes table);
bool v8_positions_next(struct v8_positions *positions);

/* The size of the instruction that starts `bytecode`, with its prefix; or 0. */
size_t v8_bytecode_size(const struct v8_layout *layout, struct bytes bytecode);
