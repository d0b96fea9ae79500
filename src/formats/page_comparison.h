/* The page in its comparison mode. Each side is one input with one event, and has no times. */
#pragma once

#include "base/output.h"
#include "profile/changes.h"

/* `options` say what the page opens with. Functions below `least_percent` on both sides are not
 * listed. */
void print_comparison_page(struct output *out, const struct difference *difference,
                           const struct change_options *options, double least_percent,
                           const struct interner *warnings);
