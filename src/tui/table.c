#include "tui/table.h"

#define SIDEWAYS_STEP 16

static void move_by(struct table *table, ptrdiff_t rows)
{
    ptrdiff_t row = MIN((ptrdiff_t)table->cursor + rows, (ptrdiff_t)table->count - 1);
    table->cursor = (size_t)MAX(row, 0);
}

static void scroll_to_cursor(struct table *table)
{
    size_t page = (size_t)table->page;
    size_t first = table->first_shown;
    /* After a long jump, centre the cursor, so that the rows around it are visible. */
    if (table->cursor + 1 < first || table->cursor > first + page)
        first = table->cursor - MIN(table->cursor, page / 2);
    else if (table->cursor < first)
        first--;
    else if (table->cursor == first + page)
        first++;
    table->first_shown = MIN(first, table->count - MIN(table->count, page));
}

void table_draw(struct table *table, struct terminal *terminal, int top)
{
    table->page = MAX(terminal_height(terminal) - 1 - top, 1);
    move_by(table, 0);
    scroll_to_cursor(table);
    for (int i = 0; i < table->page && table->first_shown + i < table->count; i++) {
        struct pen pen = terminal_pen(terminal, top + i);
        pen.skip = table->scrolled_columns;
        pen.is_selected = table->first_shown + i == table->cursor;
        table->draw_row(table->context, table->first_shown + i, &pen);
        pen_fill(&pen, STYLE_PLAIN);
    }
}

/* Starts `skip` rows from the cursor, and goes round the end. */
static void find(struct table *table, size_t skip, bool forward)
{
    for (size_t i = skip; *table->search.text && i < table->count + skip; i++) {
        size_t row = (table->cursor + (forward ? i : table->count - i)) % table->count;
        if (table->row_matches(table->context, row, &table->search)) {
            table->cursor = row;
            return;
        }
    }
}

static bool take_search_key(struct table *table, int key)
{
    struct search before = table->search;
    if (!search_take_key(&table->search, key))
        return false;
    if (strcmp(before.text, table->search.text) == 0)
        return true;
    if (table->filter)
        table->filter(table->context, &table->search);
    else
        find(table, 0, true);
    return true;
}

bool table_take_key(struct table *table, int key)
{
    if (take_search_key(table, key))
        return true;
    if (key == PRESSED_UP || key == 'k')
        move_by(table, -1);
    else if (key == PRESSED_DOWN || key == 'j')
        move_by(table, 1);
    else if (key == PRESSED_PAGE_UP)
        move_by(table, -table->page);
    else if (key == PRESSED_PAGE_DOWN || key == ' ')
        move_by(table, table->page);
    else if (key == PRESSED_HOME || key == 'g')
        table->cursor = 0;
    else if (key == PRESSED_END || key == 'G')
        move_by(table, (ptrdiff_t)table->count);
    else if (key == '<' || key == '>')
        table->scrolled_columns =
            MAX(table->scrolled_columns + (key == '>' ? SIDEWAYS_STEP : -SIDEWAYS_STEP), 0);
    else if (key == 'n' || key == 'N')
        find(table, 1, key == 'n');
    else
        return false;
    return true;
}
