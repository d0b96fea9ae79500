/* Resolves the kernel's records into samples: the part that files and live streams share. */
#pragma once

#include "session/source.h"

struct resolver {
    struct sample_source source;
    struct origin origin;
    struct stack_finder finder;
};

/* As source_init(). */
bool resolver_init(struct resolver *resolver, const struct source_options *options,
                   struct error *error);
/* Takes records in time order. Returns whether this one is a sample, and then fills `sample`. */
bool resolver_take(struct resolver *resolver, const struct record *record,
                   struct resolved_sample *sample);
void resolver_free(struct resolver *resolver);

/* For `struct source_methods`. */
struct location resolver_find_leaf(struct sample_source *source,
                                   const struct resolved_sample *sample);
void resolver_find_stack(struct sample_source *source, const struct resolved_sample *sample);
