/* A flame graph that needs nothing but a browser. It zooms and searches where scripts may run. */
#pragma once

#include "base/output.h"
#include "profile/flame.h"

void print_svg(struct output *out, const struct flame *flame, const char *title);
