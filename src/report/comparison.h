/* The result of comparing commands. */
#pragma once

#include "base/output.h"
#include "compare/comparison.h"

void print_comparison_text(struct output *out, const struct comparison *comparison);
void print_comparison_markdown(struct output *out, const struct comparison *comparison);
void print_comparison_json(struct output *out, const struct comparison *comparison);
