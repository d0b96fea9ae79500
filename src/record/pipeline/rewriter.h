/* Turns the kernel's records into those that are stored: stack bytes become callchains, and maps
 * gain build ids. It also finds out which frames need names. Must not move once set up. */
#pragma once

#include "measure/sampling.h"
#include "record/pipeline/interpreted_symbolizer.h"
#include "record/pipeline/jit_symbolizer.h"
#include "record/pipeline/live_unwinder.h"
#include "record/pipeline/wait_rewriter.h"
#include "session/tally.h"
#include "sources/heap/tracker.h"

struct rewriter {
    struct metadata *stored;                 /* gains each binary that is sampled */
    const struct sampling_options *sampling; /* optional: says what else to store, or not to */
    struct live_unwinder unwinder;
    struct jit_symbolizer jit;
    struct interpreted_symbolizer interpreted;

    struct tally tally; /* the caller adds the records that it stores */
    name_request_vec new_frames;
    bool leaves_names_for_later; /* where a build id will tell that the code is still the same */

    VEC(struct map) seen_frames; /* by binary */
    struct stack stack;
    struct wait_rewriter waits;
    struct heap_tracker *heap; /* optional */
};

void rewriter_init(struct rewriter *rewriter, struct metadata *stored, struct mapped_files *held);
/* Takes NULL. */
void rewriter_use_interpreters(struct rewriter *rewriter, struct interpreters *interpreters);
void rewriter_use_waits(struct rewriter *rewriter, const struct wait_recording *recording);
/* Takes records in time order, and appends each to `out` as it is to be stored. */
void rewriter_add(struct rewriter *rewriter, struct record *record, byte_vec *out);
/* Lets go of the processes that ended well before that time, up to which it has had all records. */
void rewriter_release_ended(struct rewriter *rewriter, uint64_t time);
void rewriter_free(struct rewriter *rewriter);
