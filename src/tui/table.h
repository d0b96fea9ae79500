/* Rows with a cursor, which scroll and can be searched. It knows them only by their numbers, so
 * its owner may change them and `count` at any time. */
#pragma once

#include "tui/search.h"

struct table {
    void *context;
    void (*draw_row)(void *context, size_t row, struct pen *pen);
    bool (*row_matches)(void *context, size_t row, const struct search *search);
    /* Optional: called when the search has changed, to leave only the rows that match. Without it,
     * the cursor goes to the next match. */
    void (*filter)(void *context, const struct search *search);
    size_t count;

    size_t cursor, first_shown;
    int scrolled_columns, page;
    struct search search;
};

/* Fills the screen from `top` down to the row above the footer. */
void table_draw(struct table *table, struct terminal *terminal, int top);
/* Moves, scrolls and searches. Returns whether it took the key. */
bool table_take_key(struct table *table, int key);

/* For a screen's help. */
#define TABLE_KEYS                                        \
    "Up Down j k    Move; PgUp, PgDn, Home and End too\n" \
    "< >            Scroll sideways\n"                    \
    "/              Search; n and N go to the next and the previous match\n"
