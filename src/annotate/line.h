/* One line of an annotation. */
#pragma once

#include "base/vec.h"
#include "session/weights.h"

enum line_kind { LINE_INLINED_CALL, LINE_SOURCE, LINE_INSTRUCTION, LINE_INTERPRETED };

struct annotation_line {
    enum line_kind kind;
    uint32_t depth;       /* how many inlined calls it is in */
    const char *text;     /* not escaped */
    struct weight weight; /* a source line's is that of the instructions right below it */
    struct weight self;   /* of an interpreted line, whose weight includes its calls */
    uint64_t address;     /* of that, its number */
    bool is_jump_target;
    bool jumps;        /* within the function */
    uint32_t jumps_to; /* an index of `lines` */
};

/* Whether it is what runs, and not a remark on the lines below it. */
static inline bool line_is_code(const struct annotation_line *line)
{
    return line->kind == LINE_INSTRUCTION || line->kind == LINE_INTERPRETED;
}

typedef VEC(struct annotation_line) annotation_line_vec;
