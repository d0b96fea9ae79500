#include "tui/annotation.h"

#include "report/annotation.h"
#include "symbols/short_names.h"
#include "tui/dialog.h"
#include "tui/table.h"

static const char help[] =
    TABLE_KEYS "Tab Shift-Tab  Go to the next colder or hotter instruction; H to the hottest\n"
               "Enter          Follow a jump; Left comes back\n"
               "l              Show only the sampled source lines, hottest first\n"
               "s              Show or hide the source\n"
               "t              Percentages or sample counts\n"
               "w              Read the warnings\n"
               "q Esc          Go back\n";

struct screen {
    struct terminal *terminal;
    struct annotator *annotator;
    const char *event;
    struct weight whole;
    struct annotation annotation;
    const annotation_line_vec *shown; /* one of the annotation's two */
    struct table table;
    bool show_samples;
    u32_vec by_heat;  /* the sampled instructions */
    size_t heat_rank; /* of the one that was last gone to */
    u32_vec jumps_taken;
    struct output text;
};

/* A line in the margin joins the jump under the cursor to its target. */
static void draw_jump(const struct screen *screen, size_t row, struct pen *pen)
{
    size_t from = screen->table.cursor;
    const struct annotation_line *jump = &screen->shown->items[from];
    size_t top = MIN(from, jump->jumps_to);
    size_t bottom = MAX(from, jump->jumps_to);
    pen_text(pen, STYLE_PLAIN, " ");
    if (!jump->jumps || row < top || row > bottom)
        pen_text(pen, STYLE_PLAIN, " ");
    else
        pen_stroke(pen, row == top      ? STROKE_TOP_CORNER
                        : row == bottom ? STROKE_BOTTOM_CORNER
                                        : STROKE_DOWN);
}

static const char *code_of(struct screen *screen, size_t row)
{
    screen->text.buffer.count = 0;
    put_annotation_code(&screen->text, &screen->shown->items[row]);
    return output_text(&screen->text);
}

static bool line_matches(void *context, size_t row, const struct search *search)
{
    return *search->text && search_matches(search, code_of(context, row));
}

static void draw_line(void *context, size_t row, struct pen *pen)
{
    struct screen *screen = context;
    const struct annotation_line *line = &screen->shown->items[row];
    enum style heat = style_of_percent(annotation_percent(&screen->annotation, line->weight));
    screen->text.buffer.count = 0;
    put_annotation_shares(&screen->text, &screen->annotation, line, screen->show_samples);
    pen_text(pen, heat, output_text(&screen->text));
    draw_jump(screen, row, pen);
    enum style style = line_matches(screen, row, &screen->table.search) ? STYLE_MATCH
                       : line_is_code(line)                             ? heat
                                                                        : STYLE_ASIDE;
    pen_text(pen, style, code_of(screen, row));
}

static void draw(struct screen *screen)
{
    const struct annotation *annotation = &screen->annotation;
    int row = 0;
    screen->text.buffer.count = 0;
    put_char(&screen->text, ' ');
    put_annotation_title(&screen->text, annotation, screen->event, screen->whole,
                         terminal_width(screen->terminal) - 1);
    terminal_line(screen->terminal, row++, STYLE_BAR, output_text(&screen->text));
    if (annotation->warnings.count) {
        struct pen pen = terminal_pen(screen->terminal, row++);
        pen_format(&pen, STYLE_WARNING, " Warning (w): %s", annotation->warnings.items->text);
        pen_fill(&pen, STYLE_WARNING);
    }
    terminal_line(screen->terminal, row++, STYLE_HEADING,
                  annotation_heading(annotation, screen->shown != &annotation->lines));
    table_draw(&screen->table, screen->terminal, row);
    search_draw_footer(&screen->table.search, screen->terminal, NULL,
                       "Tab next hot  Enter jump  l lines  s source  / search  ? help  q back");
}

static int compare_heat(const void *left, const void *right, void *context)
{
    const struct annotation_line *a = (struct annotation_line *)context + *(const uint32_t *)left;
    const struct annotation_line *b = (struct annotation_line *)context + *(const uint32_t *)right;
    return COMPARE(b->weight.value, a->weight.value) ?: COMPARE(a, b);
}

static void go_to_hot(struct screen *screen, size_t rank)
{
    if (screen->shown != &screen->annotation.lines || !screen->by_heat.count)
        return;
    screen->heat_rank = rank % screen->by_heat.count;
    screen->table.cursor = screen->by_heat.items[screen->heat_rank];
}

static void show(struct screen *screen, bool code)
{
    struct annotation *annotation = &screen->annotation;
    screen->shown = code && annotation->lines.count ? &annotation->lines : &annotation->hot_lines;
    screen->table.count = screen->shown->count;
    screen->table.cursor = screen->jumps_taken.count = 0;
    go_to_hot(screen, 0);
}

static void load(struct screen *screen, const struct sampled_function *function)
{
    annotation_line_vec *lines = &screen->annotation.lines;
    annotation_free(&screen->annotation);
    annotation_build(&screen->annotation, screen->annotator, function);
    screen->by_heat.count = 0;
    for (uint32_t i = 0; i < lines->count; i++)
        if (line_is_code(&lines->items[i]) && lines->items[i].weight.samples)
            vec_push(&screen->by_heat, i);
    if (screen->by_heat.count)
        qsort_r(screen->by_heat.items, screen->by_heat.count, sizeof(uint32_t), compare_heat,
                lines->items);
    show(screen, true);
}

static void show_warnings(struct screen *screen)
{
    screen->text.buffer.count = 0;
    vec_for_each (warning, &screen->annotation.warnings)
        put_format(&screen->text, "%s\n\n", warning->text);
    dialog_show(screen->terminal, "Warnings",
                screen->text.buffer.count ? output_text(&screen->text) : "There are none.");
}

static void take_key(struct screen *screen, int key)
{
    struct table *table = &screen->table;
    if (key == PRESSED_TAB || key == PRESSED_BACK_TAB) {
        go_to_hot(screen, screen->heat_rank + (key == PRESSED_TAB ? 1 : screen->by_heat.count - 1));
    } else if (key == 'H') {
        go_to_hot(screen, 0);
    } else if ((key == PRESSED_ENTER || key == PRESSED_RIGHT) && table->count &&
               screen->shown->items[table->cursor].jumps) {
        vec_push(&screen->jumps_taken, (uint32_t)table->cursor);
        table->cursor = screen->shown->items[table->cursor].jumps_to;
    } else if (key == PRESSED_LEFT && screen->jumps_taken.count) {
        table->cursor = screen->jumps_taken.items[--screen->jumps_taken.count];
    } else if (key == 'l') {
        show(screen, screen->shown != &screen->annotation.lines);
    } else if (key == 's') {
        screen->annotator->options.hide_source ^= true;
        load(screen, screen->annotation.function);
    } else if (key == 't') {
        screen->show_samples ^= true;
    } else if (key == 'w') {
        show_warnings(screen);
    } else if (key == '?' || key == 'h') {
        dialog_show(screen->terminal, "Keys for annotate", help);
    }
}

static void browse(struct screen screen, const struct sampled_function *function)
{
    screen.table =
        (struct table){.context = &screen, .draw_row = draw_line, .row_matches = line_matches};
    screen.text = output_to_memory();
    load(&screen, function);
    for (;;) {
        draw(&screen);
        int key = terminal_key(screen.terminal, -1);
        if (table_take_key(&screen.table, key))
            continue;
        if (key_leaves(key))
            break;
        take_key(&screen, key);
    }
    annotation_free(&screen.annotation);
    vec_free(&screen.by_heat);
    vec_free(&screen.jumps_taken);
    vec_free(&screen.text.buffer);
}

void browse_annotations(struct terminal *terminal, struct annotator *annotator,
                        const sampled_function_vec *functions, const char *event,
                        struct weight whole)
{
    struct screen screen = {
        .terminal = terminal, .annotator = annotator, .event = event, .whole = whole};
    if (functions->count == 1) {
        browse(screen, functions->items);
        return;
    }
    struct arena arena = {0};
    text_vec items = {0};
    struct short_names names = {0};
    vec_for_each (function, functions)
        short_names_add(&names, function->name);
    vec_for_each (function, functions)
        vec_push(&items,
                 arena_printf(&arena, "%6.2f%%  %s in %s",
                              100.0 * (double)function->weight.value / (double)MAX(whole.value, 1),
                              short_name(&names, function->name, 2 * terminal_width(terminal) / 3),
                              function->binary->name));
    for (size_t choice = 0; dialog_choose(terminal, "Annotate which function?", &items, &choice);)
        browse(screen, &functions->items[choice]);
    short_names_free(&names);
    vec_free(&items);
    arena_free(&arena);
}
