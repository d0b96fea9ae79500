/* The functions that ran the most. Without waits in the recording, the numbers are `report`'s. */
#include "report/summary/part.h"
#include "report/summary/table.h"

#define MOST_ROWS 10
#define MOST_ROWS_BESIDE_WAITS 5

struct hot_function {
    uint32_t function;
    uint64_t self;
};

static int compare_hottest_first(const void *left, const void *right)
{
    const struct hot_function *a = left;
    const struct hot_function *b = right;
    return COMPARE(b->self, a->self) ?: COMPARE(a->function, b->function);
}

static uint64_t weight_through(const struct summary *summary, uint32_t function)
{
    bool *is_below = xcalloc(summary->stack_count, sizeof *is_below);
    uint64_t weight = 0;
    for (size_t i = 1; i < summary->stack_count; i++) {
        is_below[i] = is_below[summary->stacks[i].parent] || summary->stacks[i].item == function;
        weight += is_below[i] ? summary->running.by_stack[i] : 0;
    }
    free(is_below);
    return weight;
}

/* An inlined call's time is that of the function that holds it. */
static uint32_t holder_of(const struct summary *summary, uint32_t stack)
{
    while (function_on_top(summary, stack)->kind == FUNCTION_INLINED)
        stack = summary->stacks[stack].parent;
    return summary->stacks[stack].item;
}

void put_hottest(struct output *out, const struct summary *summary)
{
    const struct functions *functions = summary->functions;
    const struct stack_weights *running = &summary->running;
    struct hot_function *hot = xcalloc(functions->all.count, sizeof *hot);
    for (uint32_t stack = 1; stack < summary->stack_count; stack++) {
        if (!running->by_stack[stack])
            continue;
        uint32_t holder = holder_of(summary, stack);
        hot[holder].function = holder;
        hot[holder].self += running->by_stack[stack];
    }
    qsort(hot, functions->all.count, sizeof *hot, compare_hottest_first);

    struct summary_table table = {0};
    bool has_waits = summary->waiting.sum;
    summary_table_add(&table, "    Self    Total", has_waits ? "Function that runs" : "Function",
                      "Binary");
    size_t count = MIN(has_waits ? MOST_ROWS_BESIDE_WAITS : MOST_ROWS, functions->all.count);
    for (size_t i = 0; i < count && hot[i].self; i++) {
        const struct function *function = &functions->all.items[hot[i].function];
        const char *figures =
            arena_printf(&table.arena, " %6.2f%%  %6.2f%%", percent_of(hot[i].self, running->sum),
                         percent_of(weight_through(summary, hot[i].function), running->sum));
        summary_table_add(&table, figures, function->name, function->binary);
    }
    summary_table_finish(&table, out, summary->width);
    free(hot);
}
