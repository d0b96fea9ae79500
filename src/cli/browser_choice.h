/* Whether a view draws screens or prints text. */
#pragma once

#include "base/common.h"

/* `as_browser` comes in as what --tui said, and goes out as the choice. Returns false, with a
 * message, if --tui cannot be honoured. */
bool choose_browser(bool *as_browser, bool needs_text);
