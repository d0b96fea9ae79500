/* Folded stacks: a line for each, "thread;outermost;…;innermost SAMPLES", sorted. */
#pragma once

#include "base/output.h"
#include "profile/flame.h"

void print_folded(struct output *out, const struct flame *flame);
