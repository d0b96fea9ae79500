/* What signals mean to a measurement, and how its command comes to an end.
 *
 * A signal that the command got too, as it does Ctrl-C, is the command's to answer: uncork sends it
 * no other until a second one comes. After SIGINT, measuring goes on meanwhile. */
#pragma once

#include "measure/state.h"

/* Blocks them, and opens `measurement->signals`. */
bool signals_catch(struct measurement *measurement, bool has_command, struct error *error);
/* When that is readable. */
void signals_take(struct measurement *measurement);

/* When signals_keep_time() is due, or UINT64_MAX. Both count from the measurement's start. */
uint64_t signals_deadline(const struct measurement *measurement);
void signals_keep_time(struct measurement *measurement, uint64_t now);

/* Returns once a command that was released has ended. */
void signals_end_command(struct measurement *measurement);

/* A SIGINT, SIGTERM or SIGHUP that no measurement has read yet, or 0. One that is sent to the whole
 * group, as Ctrl-C is, can end a held command first, which then looks like a failure to set up. */
int measurement_pending_signal(void);
