/* A line on the terminal that says how far long work has got.
 *
 * Any code may report, and nothing comes of it unless the command line has called progress_begin().
 * A thread of its own draws the line, so the clock runs on through work that reports nothing. */
#pragma once

#include "base/common.h"

/* Standard error must be a terminal. The line appears after a second. Later calls do nothing. */
void progress_begin(void);
/* Erases the line for good. */
void progress_end(void);

/* `total` is 0 if it is not known. Takes a lock, so it is for batches, not for each record. */
void progress_reading(const char *name, uint64_t bytes, uint64_t total);
/* Work that has no measure. `activity` is a literal. */
void progress_working(const char *activity);
/* Hides the line until the next report: who is waited for may be using the terminal. */
void progress_waiting(void);

/* As write_all(), but never over the line. A message makes it give way for a moment. Results that
 * may be on their way to the terminal, perhaps through a pager, end it. */
bool progress_write_around(int fd, const void *data, size_t size);
