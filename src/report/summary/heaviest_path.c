/* From the outermost of the program's own functions, down through the heaviest callee of each. */
#include "base/text.h"
#include "report/summary/part.h"
#include "report/summary/table.h"
#include "symbols/stem.h"

#define MOST_ROWS 7
/* The path ends where no callee has this much of its caller's time, or of all. */
#define LEAST_PERCENT_OF_CALLER 15
#define LEAST_PERCENT 2

struct path_node {
    uint64_t total;
    uint32_t heaviest_child;
};

/* The stacks with only the program's functions, and the call in which each leaves them. */
struct own_tree {
    struct stack_table table;
    VEC(struct path_node) nodes;
    uint32_t *stand_ins; /* by function: the first of its clones, or of its tiers in a JIT */
    struct arena arena;
};

static struct name_parts parts_of(struct own_tree *tree, const struct function *function)
{
    return split_name(function->name, starts_with(function->binary, "[JIT]"), &tree->arena);
}

static void choose_stand_ins(struct own_tree *tree, const struct summary *summary)
{
    struct interner names = {0};
    struct map firsts = {0}; /* plus one */
    tree->stand_ins = xcalloc(summary->functions->all.count, sizeof *tree->stand_ins);
    for (uint32_t number = 0; number < summary->functions->all.count; number++) {
        const struct function *function = &summary->functions->all.items[number];
        if (!summary->ownership.is_own[number])
            continue;
        uint64_t key = key_pair(intern_text_id(&names, parts_of(tree, function).plain),
                                intern_text_id(&names, function->binary));
        if (!map_get(&firsts, key).number)
            map_put_number(&firsts, key, number + 1);
        tree->stand_ins[number] = (uint32_t)map_get(&firsts, key).number - 1;
    }
    map_free(&firsts);
    interner_free(&names);
}

/* A runtime gets from the program's code to a library's through these. */
static bool only_passes_on(const struct function *function)
{
    static const char *const starts[] = {
        "Builtins_CEntry", "Builtins_Call",       "Builtins_Interpreter", "Builtins_JS",
        "_PyEval_",        "PyObject_Vectorcall", "_PyObject_MakeTpCall"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(function->name, starts[i]))
            return true;
    return function->kind == FUNCTION_INLINED;
}

/* Recursion returns to where the function already is. */
static uint32_t push_once(struct stack_table *table, uint32_t path, uint32_t function)
{
    for (uint32_t at = path; at; at = table->nodes.items[at].parent)
        if (table->nodes.items[at].item == function)
            return at;
    return stack_table_push(table, path, function);
}

static void add_stacks(struct own_tree *tree, const struct summary *summary)
{
    struct {
        uint32_t own;  /* its path */
        uint32_t exit; /* the same, with the call that leaves it if there is one */
    } *paths = xcalloc(summary->stack_count, sizeof *paths);
    for (uint32_t stack = 1; stack < summary->stack_count; stack++) {
        struct stack_node node = summary->stacks[stack];
        __auto_type path = paths[node.parent];
        if (summary->ownership.is_own[node.item])
            path.own = path.exit = push_once(&tree->table, path.own, tree->stand_ins[node.item]);
        else if (path.own && path.own == path.exit &&
                 !only_passes_on(function_on_top(summary, stack)))
            path.exit = stack_table_push(&tree->table, path.own, node.item);
        paths[stack] = path;
        vec_slot(&tree->nodes, path.exit)->total += summary->running.by_stack[stack];
    }
    free(paths);
}

static void add_up(struct own_tree *tree)
{
    struct path_node *nodes = tree->nodes.items;
    for (uint32_t node = (uint32_t)tree->nodes.count; node-- > 1;) {
        struct path_node *parent = &nodes[tree->table.nodes.items[node].parent];
        parent->total += nodes[node].total;
        if (!parent->heaviest_child || nodes[node].total >= nodes[parent->heaviest_child].total)
            parent->heaviest_child = node;
    }
}

static u32_vec descend(const struct own_tree *tree, uint64_t whole)
{
    u32_vec path = {0};
    const struct path_node *nodes = tree->nodes.items;
    for (uint32_t node = 0, child; nodes && (child = nodes[node].heaviest_child); node = child) {
        if (percent_of(nodes[child].total, whole) < LEAST_PERCENT ||
            (node && percent_of(nodes[child].total, nodes[node].total) < LEAST_PERCENT_OF_CALLER))
            break;
        vec_push(&path, child);
    }
    return path;
}

static void add_row(struct summary_table *table, struct own_tree *tree,
                    const struct summary *summary, uint32_t node)
{
    uint32_t number = tree->table.nodes.items[node].item;
    const struct function *function = &summary->functions->all.items[number];
    const char *figures = arena_printf(
        &table->arena, " %6.2f%%", percent_of(tree->nodes.items[node].total, summary->running.sum));
    struct name_parts parts = parts_of(tree, function);
    if (!summary->ownership.is_own[number])
        summary_table_add(table, figures, function->name, function->binary);
    else if (parts.file)
        summary_table_add(table, figures, parts.stem,
                          arena_printf(&table->arena, "%s:%u", base_name(parts.file), parts.line));
    else
        summary_table_add(table, figures, parts.plain,
                          function->file ? base_name(function->file) : function->binary);
}

void put_heaviest_path(struct output *out, const struct summary *summary)
{
    struct own_tree tree = {0};
    choose_stand_ins(&tree, summary);
    (void)vec_slot(&tree.table.nodes, 0); /* the root */
    add_stacks(&tree, summary);
    add_up(&tree);
    u32_vec path = descend(&tree, summary->running.sum);

    struct summary_table table = {0};
    summary_table_add(&table, "   Total", "Heaviest path through own code", "Where");
    /* Of a long path, the start says what the program does and the end where the time goes. */
    size_t left_out = path.count > MOST_ROWS ? path.count - MOST_ROWS + 1 : 0;
    for (size_t i = 0; i < path.count; i++) {
        if (left_out && i == 1) {
            summary_table_add(&table, "        ",
                              arena_printf(&table.arena, "(%zu more calls)", left_out), "");
            i += left_out;
        }
        add_row(&table, &tree, summary, path.items[i]);
    }
    summary_table_finish(&table, out, summary->width);
    vec_free(&path);
    free(tree.stand_ins);
    arena_free(&tree.arena);
    vec_free(&tree.nodes);
    stack_table_free(&tree.table);
}
