#include "cli/browser_choice.h"

#include "cli/command.h"
#include "tui/terminal.h"

#include <unistd.h>

bool choose_browser(bool *as_browser, bool needs_text)
{
    bool was_asked_for = *as_browser;
    struct error error;
    if (!was_asked_for && (needs_text || !is_live_terminal(STDOUT_FILENO)))
        return true;
    *as_browser = terminal_check(&error);
    if (!*as_browser)
        say(was_asked_for ? "%s; --stdio prints text" : "%s, so here is text", error.message);
    return *as_browser || !was_asked_for;
}
