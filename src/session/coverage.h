/* What a recording has measured, besides code in user space. Two that differ in this can be
 * compared only in what both have. */
#pragma once

#include "session/source.h"

struct coverage {
    bool heap;
    bool waits;
    bool kernel_stacks;
    bool kernel_time;    /* with stacks, or as [kernel] */
    bool unsampled_time; /* as [unsampled] */
};

/* What all of its inputs have. Folded text does not tell, and is taken to have everything. */
struct coverage coverage_of(const struct sample_source *source);
struct coverage coverage_in_common(struct coverage a, struct coverage b);

/* Whether a recording with that coverage would have had the latest sample in some form. */
bool coverage_includes(struct coverage coverage, struct sample_source *source,
                       const struct resolved_sample *sample);
/* Whether it would have had it only as [kernel]. */
bool coverage_hides_stack(struct coverage coverage, const struct resolved_sample *sample);
/* Removes the frames that it would have lacked. */
void coverage_trim_stack(struct coverage coverage, const struct resolved_sample *sample,
                         struct stack *stack);
