/* What the user types after a slash. A zeroed search is empty. */
#pragma once

#include "tui/terminal.h"

struct search {
    char text[128];
    bool is_typing;
};

/* Starts at a slash, and takes every key up to Enter or Escape. Escape also clears an earlier
 * search. Returns whether it took the key. */
bool search_take_key(struct search *search, int key);
/* Whether `text` holds what was typed. Case counts only if that has a capital. */
bool search_matches(const struct search *search, const char *text);
/* The bottom row: the search while it is typed, or else `message` if there is one, or `hints`. */
void search_draw_footer(const struct search *search, struct terminal *terminal, const char *message,
                        const char *hints);
