#include "tui/dialog.h"

#include "base/arena.h"
#include "tui/table.h"

static void draw_item(void *context, size_t row, struct pen *pen)
{
    pen_format(pen, STYLE_PLAIN, " %s", ((const text_vec *)context)->items[row]);
}

static bool item_matches(void *context, size_t row, const struct search *search)
{
    return search_matches(search, ((const text_vec *)context)->items[row]);
}

/* Returns a key that the table had no use for. */
static int draw_and_wait(struct terminal *terminal, struct table *table, const char *title,
                         const char *hints)
{
    struct pen pen = terminal_pen(terminal, 0);
    pen_format(&pen, STYLE_BAR, " %s", title);
    pen_fill(&pen, STYLE_BAR);
    table_draw(table, terminal, 1);
    search_draw_footer(&table->search, terminal, NULL, hints);
    int key = terminal_key(terminal, -1);
    return table_take_key(table, key) ? PRESSED_NOTHING : key;
}

bool dialog_choose(struct terminal *terminal, const char *title, const text_vec *items,
                   size_t *choice)
{
    struct table table = {.context = (void *)items,
                          .draw_row = draw_item,
                          .row_matches = item_matches,
                          .count = items->count,
                          .cursor = *choice};
    int key;
    do
        key = draw_and_wait(terminal, &table, title, "Enter choose  / search  q back");
    while (key != PRESSED_ENTER && !key_leaves(key));
    *choice = table.cursor;
    return key == PRESSED_ENTER && items->count;
}

static void break_lines(const char *text, size_t width, text_vec *lines, struct arena *arena)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (length > width) {
            const char *space = memrchr(text, ' ', width + 1);
            length = space && space > text ? (size_t)(space - text) : width;
        }
        vec_push(lines, arena_strndup(arena, text, length));
        text += length + (text[length] == ' ' || text[length] == '\n');
    }
}

void dialog_show(struct terminal *terminal, const char *title, const char *text)
{
    text_vec lines = {0};
    struct table table = {.context = &lines, .draw_row = draw_item, .row_matches = item_matches};
    int key;
    do {
        struct arena arena = {0};
        lines.count = 0;
        break_lines(text, (size_t)MAX(terminal_width(terminal) - 2, 1), &lines, &arena);
        table.count = lines.count;
        key = draw_and_wait(terminal, &table, title, "q back");
        arena_free(&arena);
    } while (key != PRESSED_ENTER && !key_leaves(key));
    vec_free(&lines);
}
