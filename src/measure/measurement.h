/* The course of any measurement, counted or sampled:
 *
 *     measurement_open()    corks the command or waits for a client, and opens the events, all off
 *                           (now map rings, and describe what already runs)
 *     measurement_start()   enables them, and releases the command or answers the client
 *     loop_run()            until it ends; the events are then off (loop.h)
 *                           (now drain the rings, and finish the file)
 *     measurement_finish()  sees the command to its end
 *     measurement_close()   gives the exit status; call it however far things got
 *
 * Opening blocks SIGINT, SIGTERM, SIGHUP and SIGCHLD for good, so that none can cut the writing of
 * results short. Start any threads after it. */
#pragma once

#include "measure/signals.h"
#include "measure/state.h"

bool measurement_open(struct measurement *measurement, const struct measurement_options *options,
                      struct error *error);
/* Returns once the command's exec has succeeded. */
bool measurement_start(struct measurement *measurement, struct error *error);
/* A command that still runs gets SIGTERM, unless it is the client of --wait-on, or has had
 * the signal that ended the measurement. */
void measurement_finish(struct measurement *measurement);
/* `succeeded` is whether all of uncork's own work did. */
int measurement_close(struct measurement *measurement, bool succeeded);

/* For how long any event that can be paused has been on. */
uint64_t measurement_measured_ns(const struct measurement *measurement);

/* For the loop: to be called after events were switched. */
void measurement_update_clock(struct measurement *measurement);
