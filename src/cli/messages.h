/* What uncork says on standard error. A run with nothing wrong says at most two lines, so that a
 * warning stands out: notices, as base/error.h marks them, are said only with -v. */
#pragma once

#include "cli/options.h"

/* Prints "uncork: MESSAGE", escaped for a terminal. */
void say(const char *format, ...) PRINTF_LIKE(1);
extern const struct notes notes_to_stderr;

/* For the option groups of a command: -v, which fills no field. */
extern const struct option verbose_option_table[];
option_parser parse_verbose_option; /* for a -v with other help */
/* How often it was given. */
int verbosity(void);

/* While another program has the screen, messages wait. */
void hold_messages(void);
void release_messages(void);
