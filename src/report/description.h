/* What a recording says about itself, as text. */
#pragma once

#include "base/output.h"
#include "perfdata/metadata.h"

/* The block of `--header`. */
void print_header(struct output *out, const struct metadata *metadata);

struct evlist_options {
    bool attrs, rates, groups, trace_fields;
};

void print_evlist(struct output *out, struct metadata *metadata,
                  const struct evlist_options *options);
