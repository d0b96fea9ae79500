/* From the outermost of the program's own functions, down through the heaviest callee of each. */
#include "report/summary/part.h"
#include "report/summary/table.h"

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
};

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
        enum function_kind kind = function_on_top(summary, stack)->kind;
        __auto_type path = paths[node.parent];
        if (summary->is_own[node.item])
            path.own = path.exit = push_once(&tree->table, path.own, node.item);
        else if (path.own && path.own == path.exit && kind != FUNCTION_INLINED)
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

static const char *place_of(const struct function *function)
{
    const char *slash = function->file ? strrchr(function->file, '/') : NULL;
    return slash ? slash + 1 : function->file ?: function->binary;
}

void put_heaviest_path(struct output *out, const struct summary *summary)
{
    struct own_tree tree = {0};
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
        uint32_t number = tree.table.nodes.items[path.items[i]].item;
        const struct function *function = &summary->functions->all.items[number];
        double percent = percent_of(tree.nodes.items[path.items[i]].total, summary->running.sum);
        summary_table_add(&table, arena_printf(&table.arena, " %6.2f%%", percent), function->name,
                          summary->is_own[number] ? place_of(function) : function->binary);
    }
    summary_table_finish(&table, out, summary->width);
    vec_free(&path);
    vec_free(&tree.nodes);
    stack_table_free(&tree.table);
}
