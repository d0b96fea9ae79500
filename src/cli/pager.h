/* Long text on a terminal goes through a pager, as in perf and git. It starts at the first write,
 * so errors, the line of progress and the browsers never meet it. */
#pragma once

#include "base/output.h"

/* For --no-pager. */
void pager_forbid(void);
/* Has no effect unless `out` is standard output, and that a terminal. */
void pager_attach(struct output *out);
/* Once that output is closed: waits for the user to quit the pager, and then says what was held
 * back. Returns whether there was one, and fills `error` if it could not run. */
bool pager_finish(struct error *error);
