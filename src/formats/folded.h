/* Folded stacks: a line for each, "thread;outermost;…;innermost SAMPLES", sorted. */
#pragma once

#include "base/output.h"
#include "profile/flame.h"

/* Takes a flame from flame_build_folded(). */
void print_folded(struct output *out, const struct flame *flame);
