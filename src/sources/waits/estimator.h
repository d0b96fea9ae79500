/* Gives the time of short waits that no look caught to those that one did.
 *
 * Looks come at times that do not depend on the program, so they catch a wait with a chance that
 * grows with its length. A caught wait is then a sample of its thread's waits of about that length,
 * and its period grows to stand for the missed ones, which are left out. Each thread's total stays
 * exact, and every stack is one that was seen, at the time that its sample gives.
 *
 * Waits are weighed against the others of a stretch of time, so all records are held back until
 * that ends. */
#pragma once

#include "perfdata/framer.h"

struct wait_estimator {
    const struct metadata *stored;
    byte_vec records;
    VEC(struct short_wait) waits;
};

struct wait_estimator wait_estimator_of(const struct metadata *stored);
/* Takes records as they are stored, in time order. */
void wait_estimator_add(struct wait_estimator *estimator, struct bytes records);
/* Ends the stretch, and returns its records for the caller to free. */
byte_vec wait_estimator_take(struct wait_estimator *estimator);
void wait_estimator_free(struct wait_estimator *estimator);
