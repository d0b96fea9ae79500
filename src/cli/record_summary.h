/* What `record` tells the user while it runs, and when it is done. */
#pragma once

#include "record/recorder.h"

/* Redraws the status line, if stderr is a terminal and uncork is in its foreground. */
void show_status_line(const struct recording_summary *summary);
void clear_status_line(void);

void print_recording_summary(const struct recording_summary *summary, bool is_brief);
/* All that makes the recording less than it seems, each with its remedy. */
void warn_about_recording(const struct recording_summary *summary, const struct notes *notes);
