#include "tui/flame.h"

#include "base/escape.h"
#include "symbols/shorten.h"
#include "tui/dialog.h"
#include "tui/outline.h"
#include "tui/search.h"

/* The title above; the selected frame and the keys below. */
#define ROWS_AROUND 3
#define NARROWEST_LABEL 28

static const char help[] = "Up Down        Go to the caller, or to the heaviest callee\n"
                           "Left Right     Go to a neighbour, however narrow\n"
                           "Enter          Zoom in on the frame; Esc or Backspace zooms out\n"
                           "/              Search: marks the frames, and tells their share\n"
                           "n              Go to the next match\n"
                           "a              Annotate the function\n"
                           "q f            Go back to the table\n";

/* Nodes are numbered level by level, and from left to right. */
struct node_layout {
    uint32_t parent, depth;
    uint64_t start;
    bool is_match, is_below_match;
};

struct screen {
    struct terminal *terminal;
    const struct ranking *ranking;
    uint64_t whole;
    struct call_tree tree;
    struct node_layout *places; /* by node */
    uint32_t selected, zoomed;
    int first_depth;
    struct search search;
    uint64_t matched;
    struct short_names names;
    struct output text, bare_name;
};

static void lay_out(struct screen *screen)
{
    vec_for_each (path, &screen->ranking->paths)
        vec_push(&screen->tree.paths,
                 (struct call_path){path->length ? path->sites + path->length - 1 : NULL,
                                    path->length, -1, path->weight});
    call_tree_build(&screen->tree, 0);
    const struct call_node *nodes = screen->tree.nodes.items;
    screen->places = xcalloc(screen->tree.nodes.count, sizeof *screen->places);
    for (uint32_t parent = 0; parent < screen->tree.nodes.count; parent++) {
        struct node_layout place = {.parent = parent,
                                    .depth = screen->places[parent].depth + 1,
                                    .start = screen->places[parent].start};
        for (uint32_t i = 0; i < nodes[parent].child_count; i++) {
            screen->places[nodes[parent].first_child + i] = place;
            place.start += nodes[nodes[parent].first_child + i].total.value;
        }
    }
}

static const struct site *site_of(const struct screen *screen, uint32_t node)
{
    return node ? ranking_site(screen->ranking, screen->tree.nodes.items[node].item) : NULL;
}

static const char *name_of(struct screen *screen, uint32_t node)
{
    if (!node)
        return "all";
    screen->text.buffer.count = 0;
    put_site_name(&screen->text, site_of(screen, node));
    return output_text(&screen->text);
}

/* A narrow block has room only for the start of the function's own name. */
static const char *label_of(struct screen *screen, uint32_t node, int width)
{
    const char *name = name_of(screen, node);
    if (width >= NARROWEST_LABEL || name_width(name) <= width)
        return short_name_within(&screen->names, name, width);
    screen->bare_name.buffer.count = 0;
    put_bare_name(&screen->bare_name, name);
    return output_text(&screen->bare_name);
}

static void mark_matches(struct screen *screen)
{
    screen->matched = 0;
    for (uint32_t node = 1; node < screen->tree.nodes.count; node++) {
        struct node_layout *place = &screen->places[node];
        const struct node_layout *parent = &screen->places[place->parent];
        place->is_match =
            *screen->search.text && search_matches(&screen->search, name_of(screen, node));
        place->is_below_match = parent->is_match || parent->is_below_match;
        if (place->is_match && !place->is_below_match)
            screen->matched += screen->tree.nodes.items[node].total.value;
    }
}

static int column_of(const struct screen *screen, uint64_t position)
{
    uint64_t start = screen->places[screen->zoomed].start;
    uint64_t size = MAX(screen->tree.nodes.items[screen->zoomed].total.value, 1);
    double part = (double)(MIN(MAX(position, start), start + size) - start) / (double)size;
    return (int)(part * terminal_width(screen->terminal) + 0.5);
}

static enum style style_of(const struct screen *screen, uint32_t node)
{
    const struct site *site = site_of(screen, node);
    if (node == screen->selected)
        return STYLE_BLOCK_SELECTED;
    if (screen->places[node].is_match)
        return STYLE_MATCH;
    if (site && site->in_kernel)
        return STYLE_BLOCK_KERNEL;
    return site && site->is_inlined ? STYLE_BLOCK_INLINED : STYLE_BLOCK;
}

/* Returns whether it is wide enough to see. The selected one always is. */
static bool draw_block(struct screen *screen, uint32_t node)
{
    const struct node_layout *place = &screen->places[node];
    int row = (int)place->depth - screen->first_depth;
    struct pen pen = terminal_pen(screen->terminal, 1 + MAX(row, 0));
    pen.column = column_of(screen, place->start);
    pen.end = column_of(screen, place->start + screen->tree.nodes.items[node].total.value);
    if (node == screen->selected && pen.column == pen.end) {
        pen.end = MIN(pen.end + 1, terminal_width(screen->terminal));
        pen.column = pen.end - 1;
    }
    if (pen.column == pen.end || row >= terminal_height(screen->terminal) - ROWS_AROUND)
        return false;
    if (row >= 0) {
        pen_text(&pen, style_of(screen, node), "|");
        pen_text(&pen, style_of(screen, node), label_of(screen, node, pen.end - pen.column));
        pen_fill(&pen, style_of(screen, node));
    }
    return true;
}

static void draw_blocks(struct screen *screen, uint32_t node)
{
    const struct call_node *parent = &screen->tree.nodes.items[node];
    if (draw_block(screen, node))
        for (uint32_t i = 0; i < parent->child_count; i++)
            draw_blocks(screen, parent->first_child + i);
}

/* As in the table, a function's own time includes that of the calls inlined into it. */
static uint64_t weight_held(const struct screen *screen, uint32_t node)
{
    const struct call_node *parent = &screen->tree.nodes.items[node];
    uint64_t weight = parent->self.value;
    for (uint32_t i = 0; i < parent->child_count; i++)
        if (site_of(screen, parent->first_child + i)->is_inlined)
            weight += weight_held(screen, parent->first_child + i);
    return weight;
}

static void draw(struct screen *screen, const char *title, const char *message)
{
    int rows = MAX(terminal_height(screen->terminal) - ROWS_AROUND, 1);
    int depth = (int)screen->places[screen->selected].depth;
    screen->first_depth = MIN(MAX(screen->first_depth, depth - rows * 3 / 4), depth);
    terminal_line(screen->terminal, 0, STYLE_BAR, title);
    draw_blocks(screen, 0);
    draw_block(screen, screen->selected);

    const struct call_node *node = &screen->tree.nodes.items[screen->selected];
    double percent = 100.0 / (double)MAX(screen->whole, 1);
    struct pen pen = terminal_pen(screen->terminal, -2);
    if (*screen->search.text)
        pen_format(&pen, STYLE_MATCH, " %.2f%% match ", (double)screen->matched * percent);
    const struct site *site = site_of(screen, screen->selected);
    pen_format(&pen, STYLE_PLAIN, " %.2f%% total", (double)node->total.value * percent);
    if (!site || !site->is_inlined)
        pen_format(&pen, STYLE_PLAIN, ", %.2f%% self",
                   (double)weight_held(screen, screen->selected) * percent);
    pen_text(&pen, STYLE_PLAIN, ": ");
    char *place = site && site->binary ? xasprintf("%s in %s", site->is_inlined ? " (inlined)" : "",
                                                   site->binary->name)
                                       : xstrdup("");
    int room = pen.end - pen.column;
    pen_text(&pen, STYLE_HEADING,
             label_of(screen, screen->selected, MAX(room - name_width(place), 2 * room / 3)));
    pen_text(&pen, STYLE_PLAIN, place);
    free(place);
    search_draw_footer(&screen->search, screen->terminal, message,
                       "Arrows move  Enter zoom  Esc out  a annotate  / search  ? help  q back");
}

static bool is_within(const struct screen *screen, uint32_t node, uint32_t ancestor)
{
    while (node > ancestor)
        node = screen->places[node].parent;
    return node == ancestor;
}

static void step_aside(struct screen *screen, int step)
{
    uint32_t node = screen->selected + (uint32_t)step;
    if (node < screen->tree.nodes.count &&
        screen->places[node].depth == screen->places[screen->selected].depth)
        screen->selected = node;
}

static void go_to_next_match(struct screen *screen)
{
    size_t count = screen->tree.nodes.count;
    for (size_t i = 1; i <= count; i++) {
        if (screen->places[(screen->selected + i) % count].is_match) {
            screen->selected = (uint32_t)((screen->selected + i) % count);
            return;
        }
    }
}

static void take_key(struct screen *screen, int key)
{
    const struct call_node *node = &screen->tree.nodes.items[screen->selected];
    if (key == PRESSED_UP || key == 'k')
        screen->selected = screen->places[screen->selected].parent;
    else if ((key == PRESSED_DOWN || key == 'j') && node->child_count)
        screen->selected = node->first_child;
    else if (key == PRESSED_LEFT || key == 'h')
        step_aside(screen, -1);
    else if (key == PRESSED_RIGHT || key == 'l')
        step_aside(screen, 1);
    else if (key == 'n')
        go_to_next_match(screen);
    else if (key == PRESSED_ENTER)
        screen->zoomed = screen->selected;
    else if (key == PRESSED_ESCAPE || key == PRESSED_BACKSPACE)
        screen->zoomed = 0;
    else if (key == '?')
        dialog_show(screen->terminal, "Keys for the flame graph", help);
    while (!is_within(screen, screen->selected, screen->zoomed))
        screen->zoomed = screen->places[screen->zoomed].parent;
}

void browse_flame(struct terminal *terminal, const struct ranking *ranking, uint64_t whole,
                  const char *title, site_action *annotate, void *context)
{
    struct screen screen = {.terminal = terminal,
                            .ranking = ranking,
                            .whole = whole,
                            .text = output_to_memory(),
                            .bare_name = output_to_memory()};
    lay_out(&screen);
    add_site_names(&screen.names, ranking);
    for (const char *message = NULL;;) {
        draw(&screen, title, message);
        message = NULL;
        int key = terminal_key(terminal, -1);
        if (search_take_key(&screen.search, key))
            mark_matches(&screen);
        else if (key == 'f' || (key_leaves(key) && !(key == PRESSED_ESCAPE && screen.zoomed)))
            break;
        else if (key == 'a' && screen.selected)
            message = annotate(context, site_of(&screen, screen.selected));
        else
            take_key(&screen, key);
    }
    free(screen.places);
    short_names_free(&screen.names);
    call_tree_free(&screen.tree);
    vec_free(&screen.bare_name.buffer);
    vec_free(&screen.text.buffer);
}
