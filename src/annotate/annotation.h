/* A function's instructions among the source lines that they came from, each with its samples. */
#pragma once

#include "annotate/line.h"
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
