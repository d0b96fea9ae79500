#include "report/report_tree.h"

#include "base/escape.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

#define MARGIN "            "
#define BRANCH_INDENT "          "

struct printer {
    struct output *out;
    const struct ranking *ranking;
    const struct tree_options *options;
    const struct call_tree *tree;
    uint64_t whole, least;
    struct output prefix; /* the lines of the branches that are still open */
};

static void put_site(const struct printer *printer, uint32_t number)
{
    const struct site *site = ranking_site(printer->ranking, number);
    struct output *out = printer->out;
    enum escape_style style =
        printer->options->style == TREE_FOLDED ? ESCAPE_FOLDED : ESCAPE_TERMINAL;
    if (site->function)
        put_escaped(out, site->function, style);
    else
        put_format(out, "%#" PRIx64, site->offset);
    if (site->file) {
        put_char(out, ' ');
        put_escaped(out, printer->ranking->options.full_paths ? site->file : base_name(site->file),
                    style);
    }
    if (site->line)
        put_format(out, ":%u", site->line);
    if (site->is_inlined)
        put_text(out, " (inlined)");
}

static void put_value(const struct printer *printer, struct weight weight, uint64_t whole)
{
    enum tree_value value = printer->options->value;
    if (value == TREE_PERCENT)
        put_format(printer->out, "%.2f%%", 100.0 * (double)weight.value / (double)MAX(whole, 1));
    else
        put_unsigned(printer->out, value == TREE_PERIOD ? weight.value : weight.samples, 0);
}

static void start_line(struct printer *printer, const char *text)
{
    put_bytes(printer->out, printer->prefix.buffer.items, printer->prefix.buffer.count);
    put_text(printer->out, text);
}

/* The child that all of a node's samples go on to, or NULL. */
static const struct call_node *only_way_on(const struct printer *printer,
                                           const struct call_node *node)
{
    const struct call_node *child =
        node->child_count == 1 ? call_tree_child(printer->tree, node, 0) : NULL;
    return child && child->total.samples == node->total.samples ? child : NULL;
}

static void print_branches(struct printer *printer, const struct call_node *parent);

/* Prints from the middle of a line on: a node, what follows it without a fork, and the forks. */
static void print_run(struct printer *printer, const struct call_node *node, const char *indent)
{
    size_t outer_length = printer->prefix.buffer.count;
    put_text(&printer->prefix, indent);
    for (const struct call_node *next;; node = next) {
        put_site(printer, node->item);
        put_char(printer->out, '\n');
        if (!(next = only_way_on(printer, node)))
            break;
        start_line(printer, "");
    }
    print_branches(printer, node);
    printer->prefix.buffer.count = outer_length;
}

static void print_branches(struct printer *printer, const struct call_node *parent)
{
    bool is_fractal = printer->options->style == TREE_FRACTAL;
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const struct call_node *child = call_tree_child(printer->tree, parent, i);
        bool is_last = i + 1 == parent->child_count;
        start_line(printer, "|" BRANCH_INDENT "\n");
        start_line(printer, is_last ? " --" : "|--");
        put_value(printer, child->total, is_fractal ? parent->total.value : printer->whole);
        put_text(printer->out, "--");
        print_run(printer, child, is_last ? " " BRANCH_INDENT : "|" BRANCH_INDENT);
    }
}

static void print_graph(struct printer *printer)
{
    const struct call_node *root = printer->tree->nodes.items;
    put_text(&printer->prefix, MARGIN);
    if (only_way_on(printer, root)) {
        start_line(printer, "|\n");
        start_line(printer, "---");
        print_run(printer, only_way_on(printer, root), "   ");
    } else {
        print_branches(printer, root);
    }
    if (root->child_count)
        put_char(printer->out, '\n');
}

static int compare_by_self(const void *left, const void *right, void *nodes)
{
    const struct call_node *a = (const struct call_node *)nodes + *(const uint32_t *)left;
    const struct call_node *b = (const struct call_node *)nodes + *(const uint32_t *)right;
    return COMPARE(b->self.value, a->self.value) ?: COMPARE(a, b);
}

static void put_chain(const struct printer *printer, const uint32_t *parents, uint32_t node)
{
    bool folded = printer->options->style == TREE_FOLDED;
    if (parents[node])
        put_chain(printer, parents, parents[node]);
    put_text(printer->out, !folded ? "\n" MARGIN "    " : parents[node] ? ";" : " ");
    put_site(printer, printer->tree->nodes.items[node].item);
}

static void print_chains(const struct printer *printer)
{
    const struct call_tree *tree = printer->tree;
    bool folded = printer->options->style == TREE_FOLDED;
    uint32_t *parents = xcalloc(tree->nodes.count, sizeof *parents);
    u32_vec ends = {0};
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        const struct call_node *node = &tree->nodes.items[i];
        for (uint32_t child = 0; child < node->child_count; child++)
            parents[node->first_child + child] = i;
        if (node->self.samples && node->self.value >= printer->least)
            vec_push(&ends, i);
    }
    if (ends.count)
        qsort_r(ends.items, ends.count, sizeof *ends.items, compare_by_self, tree->nodes.items);
    vec_for_each (end, &ends) {
        put_text(printer->out, folded ? "" : " " BRANCH_INDENT);
        put_value(printer, tree->nodes.items[*end].self, printer->whole);
        put_chain(printer, parents, *end);
        put_text(printer->out, folded ? "\n" : "\n\n");
    }
    vec_free(&ends);
    free(parents);
}

void print_row_tree(struct output *out, const struct ranking *ranking, const struct row *row,
                    uint64_t whole, const struct tree_options *options, struct call_tree *tree)
{
    uint64_t total = row->weights->total.value;
    double base = (double)(options->style == TREE_FRACTAL ? total : whole);
    uint64_t least = (uint64_t)ceil(base * options->least_percent / 100);
    if (total < least)
        return;
    bool callers_first = options->order == TREE_ORDER_USUAL ? ranking->options.totals
                                                            : options->order == TREE_CALLER;
    ranking_tree(ranking, row, callers_first, least, tree);

    struct printer printer = {.out = out,
                              .ranking = ranking,
                              .options = options,
                              .tree = tree,
                              .whole = whole,
                              .least = least,
                              .prefix = output_to_memory()};
    if (options->style == TREE_FLAT || options->style == TREE_FOLDED)
        print_chains(&printer);
    else
        print_graph(&printer);
    vec_free(&printer.prefix.buffer);
}
