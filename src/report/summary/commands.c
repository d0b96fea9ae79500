/* Where several processes share the work, as in a build: the heaviest, by their command lines. */
#include "base/clock.h"
#include "report/quantity.h"
#include "report/summary/part.h"
#include "report/summary/table.h"
#include "tasks/brief_command.h"

#define MOST_ROWS 5
#define LEAST_PERCENT 1
/* A program and the shell that started it make no table. */
#define ALONE_PERCENT 97
#define FEW_PROCESSES 4

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct process_node *a = left;
    const struct process_node *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->begin, b->begin);
}

static struct quantity_text format_ns(uint64_t ns)
{
    return format_quantity((double)ns / NS_PER_S, (double)ns / NS_PER_S, QUANTITY_SECONDS);
}

void put_commands(struct output *out, const struct summary *summary)
{
    const struct process_tree *tree = &summary->history->processes;
    VEC(struct process_node) nodes = {0};
    vec_for_each (node, &tree->nodes)
        if (tree->event == summary->event && node->weight && node->process->last->line)
            vec_push(&nodes, *node);
    vec_sort(&nodes, compare_heaviest_first);
    bool is_shared =
        nodes.count > FEW_PROCESSES ||
        (nodes.count > 1 && percent_of(nodes.items->weight, summary->running.sum) < ALONE_PERCENT);

    struct summary_table table = {0};
    summary_table_add(&table, "  Share        CPU       Wall", "Command", "");
    for (size_t i = 0; is_shared && i < MIN(nodes.count, MOST_ROWS); i++) {
        const struct process_node *node = &nodes.items[i];
        double percent = percent_of(node->weight, summary->running.sum);
        char *command = brief_command(node->process->last);
        if (percent >= LEAST_PERCENT)
            summary_table_add(&table,
                              arena_printf(&table.arena, "%6.1f%% %10s %10s", percent,
                                           format_ns(node->cpu_ns).text,
                                           format_ns(node->end - node->begin).text),
                              arena_strdup(&table.arena, command), "");
        free(command);
    }
    summary_table_finish(&table, out, summary->width);
    vec_free(&nodes);
}
