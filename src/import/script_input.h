/* Reads the text of `perf script` a sample at a time, with any choice of fields. */
#pragma once

#include "import/lines.h"
#include "import/script_head.h"

/* What the samples of a text have in common. */
struct script_layout {
    unsigned anchor; /* HEAD_TIME or HEAD_EVENT, which tell a head from other lines; or 0 */
    bool has_heads;  /* if not, the text is only stacks */
    bool has_stacks; /* its first sample does */
    bool has_ids;    /* as for struct head_parser */
};

struct script_input {
    struct script_layout layout;
    struct line_cursor line;
    struct head_parser parser;
    bool lacks_last_break;

    /* The current sample, which points into the lines. */
    struct script_head head;
    /* Innermost first. Each has the lines of one address, with a NUL between them: those of its
     * inlined calls, and of their source lines. */
    VEC(struct bytes) frames;
    bool has_stack; /* if not, its only frame is the head's place */

    /* What was passed over so far. */
    uint64_t lost_samples;
    size_t foreign_lines, first_foreign_line;
    bool is_cut_short;
};

/* Returns whether the lines are such text, judging by their start. */
bool script_find_layout(struct script_layout *layout, const struct lines *lines);

/* The lines must outlive the input. */
struct script_input script_input_over(const struct lines *lines, struct script_layout layout);
bool script_next(struct script_input *input);
void script_close(struct script_input *input);

/* Whether a line within a frame is a source line, and not another place. */
bool script_is_source_line(const char *line);
