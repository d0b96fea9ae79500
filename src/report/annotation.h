/* An annotated function as text. */
#pragma once

#include "annotate/annotation.h"
#include "base/output.h"

struct annotation_style {
    bool show_samples; /* counts instead of percentages */
    bool colour;
};

/* The columns that put_annotation_shares() fills. */
#define ANNOTATION_SHARES_WIDTH 15

/* The two halves of a line, not escaped. */
void put_annotation_shares(struct output *out, const struct annotation *annotation,
                           const struct annotation_line *line, bool show_samples);
/* The heading of its hot lines, or of all its lines. */
const char *annotation_heading(const struct annotation *annotation, bool of_hot_lines);
void put_annotation_code(struct output *out, const struct annotation_line *line);

/* `whole` is what all of the event's samples weigh. The name is shortened unless `columns` is 0. */
void put_annotation_title(struct output *out, const struct annotation *annotation,
                          const char *event, struct weight whole, int columns);
void print_annotation(struct output *out, const struct annotation *annotation, const char *event,
                      struct weight whole, const struct annotation_style *style);
