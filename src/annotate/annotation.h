/* A function's instructions among the source lines that they came from, each with its samples. */
#pragma once

#include "annotate/sampled.h"
#include "annotate/sources.h"

struct annotate_options {
    struct source_path_options sources;
    bool intel_syntax;
    bool hide_source;
};

/* Keeps what is slow to load from one function to the next. The caller sets `session` and
 * `options`. */
struct annotator {
    struct session *session;
    struct annotate_options options;
    struct symbols *symbols; /* with lines and inlined calls, which the session's may lack */
};

void annotator_close(struct annotator *annotator);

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

enum warning_kind {
    WARNING_NO_CODE,
    WARNING_NO_LINES,
    WARNING_NO_SOURCE,
    WARNING_NEWER_SOURCE,
    WARNING_KIND_COUNT
};

struct annotation_warning {
    enum warning_kind kind;
    const char *text;
};

struct annotation {
    const struct sampled_function *function;
    annotation_line_vec lines;     /* empty if the code cannot be had; a warning says why */
    annotation_line_vec hot_lines; /* each sampled source line once, heaviest first */
    VEC(struct annotation_warning) warnings;
    struct arena arena;
};

void annotation_build(struct annotation *annotation, struct annotator *annotator,
                      const struct sampled_function *function);
void annotation_free(struct annotation *annotation);

/* Of the function's samples; of an interpreted one's, with those of its calls. */
static inline double annotation_percent(const struct annotation *annotation, struct weight weight)
{
    const struct sampled_function *function = annotation->function;
    return 100.0 * (double)weight.value /
           (double)MAX(function->total.value ?: function->weight.value, 1);
}
