/* Resolves the kernel's records into samples: the part that files and live streams share. */
#pragma once

#include "session/raw_wait.h"
#include "session/unsampled.h"

struct resolver {
    struct sample_source source;
    struct origin origin;
    struct stack_finder finder;
    struct unsampled unsampled;
    struct raw_wait raw_wait;
    bool keeps_interpreter;
    struct stack leaf_stack; /* where a leaf was last sought */
};

/* As source_init(). */
bool resolver_init(struct resolver *resolver, const struct source_options *options,
                   struct error *error);
/* Takes records in time order. Returns whether this one is a sample, and then fills `sample`. */
bool resolver_take(struct resolver *resolver, const struct record *record,
                   struct resolved_sample *sample);
/* Returns whether some time without a sample is due by `time`, and then fills `sample`. */
static inline bool resolver_take_unsampled(struct resolver *resolver, uint64_t time,
                                           struct resolved_sample *sample)
{
    if (!unsampled_is_due(&resolver->unsampled, &resolver->source, time))
        return false;
    unsampled_take(&resolver->unsampled, &resolver->source, sample);
    sample->origin = &resolver->origin;
    return true;
}

void resolver_free(struct resolver *resolver);

/* For `struct source_methods`. */
struct frame resolver_find_leaf(struct sample_source *source, const struct resolved_sample *sample);
void resolver_find_stack(struct sample_source *source, const struct resolved_sample *sample);
