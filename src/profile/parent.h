/* perf's parent of a sample: the first function in its stack whose name matches a pattern. */
#pragma once

#include "profile/sites.h"

#include <regex.h>

struct parent_options {
    const char *pattern; /* an extended regular expression; NULL for perf's usual one */
    bool from_outside;   /* the outermost match counts, not the innermost */
    bool is_required;    /* samples without a parent are hidden */
};

bool parent_pattern_check(const char *pattern, struct error *error);

struct parent_finder {
    regex_t pattern;
    bool from_outside;
    byte_vec verdicts; /* by site, plus one */
};

/* The pattern must have passed the check. */
void parent_finder_init(struct parent_finder *finder, const struct parent_options *options);
/* `stack` has numbers of `sites`, innermost first. Returns the function's name, or NULL. */
const char *parent_find(struct parent_finder *finder, const struct interner *sites,
                        const u32_vec *stack);
void parent_finder_free(struct parent_finder *finder);
