#include "tui/top.h"

#include "tui/table.h"

#define ALL_THREADS (-1)

/* A row, or one of its callers. */
struct line {
    const struct top_row *row;
    const struct top_caller *caller;
};

struct top_screen {
    struct terminal *terminal;
    struct top_sink *list;
    size_t event;

    struct top_view view;
    struct top_layout layout;
    uint64_t version;
    int32_t tid;
    bool is_paused, shows_callers, chooses_thread;

    VEC(struct line) lines;
    struct table rows, threads;
    struct output text;
};

static bool row_matches(const struct top_screen *screen, const struct top_row *row)
{
    for (size_t i = 0; i < screen->list->ranking.key_count; i++)
        if (search_matches(&screen->rows.search, row->cells[i]))
            return true;
    return !*screen->rows.search.text;
}

static void list_lines(void *context, const struct search *search)
{
    struct top_screen *screen = context;
    screen->lines.count = 0;
    vec_for_each (row, &screen->view.rows) {
        if (!row_matches(screen, row))
            continue;
        vec_push(&screen->lines, (struct line){row});
        for (size_t i = 0; screen->shows_callers && i < row->callers.count; i++)
            vec_push(&screen->lines, (struct line){row, &row->callers.items[i]});
    }
    screen->rows.count = screen->lines.count;
    screen->threads.count = screen->view.threads.count + 1;
}

static bool any_line_matches(void *context, size_t index, const struct search *search)
{
    return true;
}

static void draw_line(void *context, size_t index, struct pen *pen)
{
    struct top_screen *screen = context;
    struct line line = screen->lines.items[index];
    screen->text.buffer.count = 0;
    if (line.caller)
        put_top_caller(&screen->text, &screen->layout, line.caller);
    else
        put_top_row(&screen->text, &screen->layout, line.row);
    pen_text(pen, line.caller ? STYLE_ASIDE : style_of_percent(line.row->self),
             output_text(&screen->text));
}

static void draw_thread(void *context, size_t index, struct pen *pen)
{
    const struct top_thread *threads = ((struct top_screen *)context)->view.threads.items;
    if (index)
        pen_format(pen, STYLE_PLAIN, "%7.2f%%  %7d  %s", threads[index - 1].percent,
                   threads[index - 1].tid, threads[index - 1].name);
    else
        pen_text(pen, STYLE_PLAIN, "                   all threads");
}

static bool thread_matches(void *context, size_t index, const struct search *search)
{
    return index && search_matches(
                        search, ((struct top_screen *)context)->view.threads.items[index - 1].name);
}

/* Scrolling sideways shows whole names. */
static int columns_to_fit(const struct top_screen *screen)
{
    return screen->rows.scrolled_columns ? 0 : terminal_width(screen->terminal);
}

static void lay_out(struct top_screen *screen)
{
    top_layout_free(&screen->layout);
    screen->layout =
        top_layout_of(&screen->list->ranking, &screen->view, SIZE_MAX, columns_to_fit(screen));
}

static void refresh_view(struct top_screen *screen)
{
    screen->version = top_sink_version(screen->list);
    top_sink_view(screen->list, (uint32_t)screen->event, screen->tid, &screen->view);
    lay_out(screen);
    list_lines(screen, NULL);
}

struct top_screen *top_screen_open(struct terminal *terminal, struct top_sink *list)
{
    struct top_screen *screen = xmalloc(sizeof *screen);
    *screen = (struct top_screen){
        .terminal = terminal,
        .list = list,
        .tid = ALL_THREADS,
        .shows_callers = true,
        .rows = {.context = screen,
                 .draw_row = draw_line,
                 .row_matches = any_line_matches,
                 .filter = list_lines},
        .threads = {.context = screen, .draw_row = draw_thread, .row_matches = thread_matches},
        .text = output_to_memory()};
    refresh_view(screen);
    return screen;
}

static void draw(struct top_screen *screen, const struct top_status *status)
{
    if (screen->layout.columns != columns_to_fit(screen))
        lay_out(screen);
    struct output *text = &screen->text;
    text->buffer.count = 0;
    put_text(text, screen->is_paused ? "[paused] " : "");
    if (screen->tid != ALL_THREADS)
        put_format(text, "[thread %d] ", screen->tid);
    put_top_status(text, screen->view.event, status);
    terminal_line(screen->terminal, 0, STYLE_BAR, output_text(text));

    text->buffer.count = 0;
    if (screen->chooses_thread)
        put_text(text, "Overhead      Tid  Thread");
    else
        put_top_headings(text, &screen->layout);
    terminal_line(screen->terminal, 1, STYLE_HEADING, output_text(text));
    struct table *table = screen->chooses_thread ? &screen->threads : &screen->rows;
    table_draw(table, screen->terminal, 2);

    text->buffer.count = 0;
    if (screen->chooses_thread)
        put_text(text, "Enter choose  / search  Esc back");
    else
        put_format(text, "q quit  p pause  / search  t thread%s%s",
                   screen->view.event_count > 1 ? "  e event" : "",
                   screen->list->ranking.totals ? "  c callers" : "");
    search_draw_footer(&table->search, screen->terminal, NULL, output_text(text));
}

static void take_thread_key(struct top_screen *screen, int key)
{
    size_t index = screen->threads.cursor;
    if (key == PRESSED_ENTER) {
        screen->tid = index ? screen->view.threads.items[index - 1].tid : ALL_THREADS;
        refresh_view(screen);
    }
    screen->chooses_thread =
        key != PRESSED_ENTER && key != PRESSED_ESCAPE && key != 'q' && key != 't';
}

/* Returns false for one that quits. */
static bool take_key(struct top_screen *screen, int key)
{
    if (key == INPUT_ENDED)
        return false;
    if (table_take_key(screen->chooses_thread ? &screen->threads : &screen->rows, key))
        return true;
    if (screen->chooses_thread) {
        take_thread_key(screen, key);
        return true;
    }
    screen->is_paused ^= key == 'p';
    screen->shows_callers ^= key == 'c';
    screen->chooses_thread = key == 't';
    if (key == 'e') {
        screen->event = (screen->event + 1) % MAX(screen->view.event_count, 1);
        refresh_view(screen);
    }
    list_lines(screen, NULL);
    return key != 'q';
}

bool top_screen_update(struct top_screen *screen, const struct top_status *status)
{
    /* The list of threads is not updated while the user is choosing from it. */
    if (!screen->is_paused && !screen->chooses_thread &&
        screen->version != top_sink_version(screen->list))
        refresh_view(screen);
    for (int key = 0; key != PRESSED_NOTHING;) {
        draw(screen, status);
        key = terminal_key(screen->terminal, 0);
        if (key != PRESSED_NOTHING && !take_key(screen, key))
            return false;
    }
    return true;
}

void top_screen_close(struct top_screen *screen)
{
    if (!screen)
        return;
    top_layout_free(&screen->layout);
    top_view_free(&screen->view);
    vec_free(&screen->lines);
    vec_free(&screen->text.buffer);
    free(screen);
}
