/* A frame is as wide as its old and its new weight together, so that code which has gone is still
 * in the picture. Its colour tells the change. */
#include "formats/svg.h"
#include "report/diff.h"

#include <math.h>
#include <stdio.h>

/* The picture's sizes are whole numbers, of about this many in all. */
#define RESOLUTION 1e9

struct node {
    struct amount total[SIDE_COUNT];
    uint64_t size;
    int rows;                           /* from it up */
    uint32_t first_child, next_sibling; /* 0 for none */
};

struct graph {
    struct svg svg;
    const struct difference *difference;
    bool is_absolute;
    struct node *nodes; /* by stack */
    uint32_t count;
};

static const char *name_of(const struct difference *difference, uint32_t stack)
{
    return stack ? interned(&difference->names, difference->stacks.nodes.items[stack].item) : "all";
}

static void weigh_nodes(struct graph *graph)
{
    const struct difference *difference = graph->difference;
    const struct difference_side *sides = difference->sides;
    for (uint32_t stack = graph->count - 1; stack; stack--) {
        struct node *node = &graph->nodes[stack];
        struct node *parent = &graph->nodes[difference->stacks.nodes.items[stack].parent];
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            struct amount self = difference->by_stack.items[stack].self[side];
            double whole = graph->is_absolute
                               ? sides[SIDE_OLD].whole.sum + sides[SIDE_NEW].whole.sum
                               : 2 * sides[side].whole.sum;
            node->size += (uint64_t)ceil(self.sum / whole * RESOLUTION);
            parent->total[side].sum += node->total[side].sum += self.sum;
            parent->total[side].squares += node->total[side].squares += self.squares;
        }
        parent->size += node->size;
    }
    graph->svg.width = graph->nodes->size;
}

static int compare_by_name_backwards(const void *left, const void *right, void *difference)
{
    return strcmp(name_of(difference, *(const uint32_t *)right),
                  name_of(difference, *(const uint32_t *)left));
}

static void link_nodes(struct graph *graph)
{
    const struct stack_node *stacks = graph->difference->stacks.nodes.items;
    u32_vec shown = {0};
    for (uint32_t stack = graph->count - 1; stack; stack--) {
        if (!svg_shows(&graph->svg, graph->nodes[stack].size))
            continue;
        struct node *parent = &graph->nodes[stacks[stack].parent];
        parent->rows = MAX(parent->rows, graph->nodes[stack].rows + 1);
        vec_push(&shown, stack);
    }
    if (shown.count)
        qsort_r(shown.items, shown.count, sizeof *shown.items, compare_by_name_backwards,
                (void *)graph->difference);
    vec_for_each (stack, &shown) {
        struct node *parent = &graph->nodes[stacks[*stack].parent];
        graph->nodes[*stack].next_sibling = parent->first_child;
        parent->first_child = *stack;
    }
    graph->svg.rows = graph->nodes->rows + 1;
    vec_free(&shown);
}

/* Red and blue, which the colour-blind can tell apart. They are deepest from a doubling on. */
static struct colour colour_of(const struct change *change)
{
    if (!change_is_clear(change))
        return (struct colour){.hue = 0, .saturation = 0, .lightness = 88};
    double part = fabs(change->delta) / MAX(change->values[SIDE_OLD], change->values[SIDE_NEW]);
    return (struct colour){.hue = change->delta > 0 ? 8 : 212,
                           .saturation = 85,
                           .lightness = 86 - (unsigned)(48 * MIN(part, 0.5))};
}

static void draw(struct graph *graph, uint32_t stack, uint64_t start, int depth)
{
    const struct node *node = &graph->nodes[stack];
    struct change change = change_between(graph->difference, node->total, graph->is_absolute);
    struct change_text text = format_change(graph->difference, &change, graph->is_absolute);
    char details[sizeof text + 32];
    snprintf(details, sizeof details, "%s to %s: %s, error %s", text.old.text, text.new.text,
             text.delta.text, text.margin.text);
    svg_put_frame(&graph->svg, &(struct svg_frame){.name = name_of(graph->difference, stack),
                                                   .details = details,
                                                   .start = start,
                                                   .size = node->size,
                                                   .depth = depth,
                                                   .colour = colour_of(&change)});
    for (uint32_t child = node->first_child; child; child = graph->nodes[child].next_sibling) {
        draw(graph, child, start, depth + 1);
        start += graph->nodes[child].size;
    }
}

void print_diff_svg(struct output *out, const struct difference *difference,
                    const struct diff_options *options)
{
    bool is_absolute = options->changes.is_absolute;
    struct graph graph = {
        .svg = {.out = out,
                .legend = "Red has grown, blue has shrunk, and grey is within the sampling error. "
                          "Widths are old and new together."},
        .difference = difference,
        .is_absolute = is_absolute,
        .count = (uint32_t)MAX(difference->by_stack.count, 1),
    };
    graph.nodes = xcalloc(graph.count, sizeof *graph.nodes);
    weigh_nodes(&graph);
    link_nodes(&graph);
    char *heading =
        xasprintf("From %s to %s, %s", difference->sides[SIDE_OLD].name,
                  difference->sides[SIDE_NEW].name, is_absolute ? "absolute" : "by share");
    put_text(out, SVG_FILE_START);
    svg_begin(&graph.svg, heading);
    if (graph.svg.width)
        draw(&graph, 0, 0, 0);
    svg_end(&graph.svg);
    free(heading);
    free(graph.nodes);
}
