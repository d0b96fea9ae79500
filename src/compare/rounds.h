/* Runs the commands of a comparison in rounds, each once in a round, until it is decided. */
#pragma once

#include "compare/trial.h"

struct round_options {
    int warm_ups;
    uint64_t budget_ns; /* with the warm-up; LEAST_ROUNDS are run whatever they take */
    uint64_t rounds;    /* exactly so many, if not 0 */
    /* Optional; called after each round. */
    void (*on_round)(const struct comparison *comparison);
};

/* Takes a comparison that has only its commands. After an interruption it keeps the whole rounds,
 * and succeeds if there are enough. */
bool rounds_run(struct comparison *comparison, struct trials *trials,
                const struct round_options *options, struct error *error);
