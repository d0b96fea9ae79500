/* A code object's table of lines, in each of its three formats. */
#pragma once

#include "base/vec.h"

struct line_range {
    uint64_t start; /* an instruction's index; the range ends where the next starts */
    uint32_t line;
};

typedef VEC(struct line_range) line_range_vec;

/* An instruction without a line of its own keeps the one before it. */
line_range_vec python_lines_decode(unsigned minor, struct bytes table, uint32_t first_line);

static inline uint32_t python_line_at(const line_range_vec *ranges, uint64_t instruction)
{
    return ranges->items[vec_rank(ranges, start, instruction) - 1].line;
}
