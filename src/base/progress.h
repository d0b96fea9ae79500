/* A progress line on the terminal.
 *
 * Any code may report progress; that has no effect unless the command line has called
 * progress_begin(). A separate thread draws the line, so the clock keeps running during work that
 * reports nothing. */
#pragma once

#include "base/common.h"

/* Standard error must be a terminal. The line appears after a second. Later calls do nothing. */
void progress_begin(void);
/* Erases the line for good. */
void progress_end(void);

/* `total` is 0 if it is not known. Takes a lock, so it is for batches, not for each record. */
void progress_reading(const char *name, uint64_t bytes, uint64_t total);
/* For work whose size is unknown. `activity` must be a string literal. */
void progress_working(const char *activity);
/* Hides the line until the next report, because the process being waited for may use the
 * terminal. */
void progress_waiting(void);
