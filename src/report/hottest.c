#include "report/hottest.h"

#include "base/escape.h"

#define MOST_ROWS 10
#define WIDEST_ALIGNED_NAME 50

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

static uint64_t weight_through(const struct stack_table *table, const uint64_t *by_stack,
                               uint32_t function)
{
    bool *is_below = xcalloc(table->nodes.count, sizeof *is_below);
    uint64_t weight = 0;
    for (size_t i = 1; i < table->nodes.count; i++) {
        is_below[i] =
            is_below[table->nodes.items[i].parent] || table->nodes.items[i].item == function;
        weight += is_below[i] ? by_stack[i] : 0;
    }
    free(is_below);
    return weight;
}

/* An inlined call's time is that of the function that holds it. */
static uint32_t holder_of(const struct functions *functions, uint32_t stack)
{
    const struct stack_node *nodes = functions->stacks.table.nodes.items;
    while (functions->all.items[nodes[stack].item].kind == FUNCTION_INLINED)
        stack = nodes[stack].parent;
    return nodes[stack].item;
}

static void put_rows(struct output *out, const struct functions *functions,
                     const struct hot_function *hot, const uint64_t *by_stack, uint64_t whole)
{
    size_t count = 0;
    int width = (int)strlen("Function");
    for (; count < MIN(MOST_ROWS, functions->all.count) && hot[count].self; count++)
        width = MAX(width, name_width(functions->all.items[hot[count].function].name));
    width = MIN(width, WIDEST_ALIGNED_NAME);
    put_format(out, "\n    Self    Total  %-*s  Binary\n", width, "Function");
    for (size_t i = 0; i < count; i++) {
        const struct function *function = &functions->all.items[hot[i].function];
        uint64_t total = weight_through(&functions->stacks.table, by_stack, hot[i].function);
        put_format(out, " %6.2f%%  %6.2f%%  ", 100.0 * (double)hot[i].self / (double)whole,
                   100.0 * (double)total / (double)whole);
        put_name(out, function->name, *function->binary ? -width : 0);
        put_text(out, *function->binary ? "  " : "");
        put_name(out, function->binary, 0);
        put_char(out, '\n');
    }
    put_char(out, '\n');
}

void print_hottest(struct output *out, const struct history *history)
{
    const struct functions *functions = &history->functions;
    const struct profile *profile = &history->profile;
    const struct recorded_event *event = profile_first_event(profile);
    if (!event)
        return;
    uint64_t *by_stack = xcalloc(functions->stacks.table.nodes.count, sizeof *by_stack);
    struct hot_function *hot = xcalloc(functions->all.count, sizeof *hot);
    vec_for_each (bucket, &profile->buckets) {
        if (profile_context(profile, bucket->context)->event != event->index)
            continue;
        uint32_t stack = functions->stacks.by_stack.items[bucket->stack];
        uint32_t holder = holder_of(functions, stack);
        by_stack[stack] += bucket->weight.value;
        hot[holder] = (struct hot_function){.function = holder,
                                            .self = hot[holder].self + bucket->weight.value};
    }
    qsort(hot, functions->all.count, sizeof *hot, compare_hottest_first);
    put_rows(out, functions, hot, by_stack, profile->events.items[event->index].chosen.value);
    free(hot);
    free(by_stack);
}
