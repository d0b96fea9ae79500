/* The program's functions that waited the longest, and the calls in which they did. */
#include "base/text.h"
#include "report/quantity.h"
#include "report/summary/part.h"
#include "report/summary/table.h"

#define MOST_ROWS 5
#define LEAST_PERCENT 0.1

/* Has no padding, so its bytes can be a key. */
struct wait_place {
    const char *function, *call;
};

struct wait_row {
    struct wait_place place;
    uint64_t weight;
    uint32_t number;
};

typedef VEC(struct wait_row) wait_row_vec;

static bool is_user_code(const struct function *function)
{
    return function->kind != FUNCTION_KERNEL && function->kind != FUNCTION_WAITING &&
           function->kind != FUNCTION_UNKNOWN;
}

/* The innermost own function or, in a thread of the runtime, the innermost outside the C library.
 * The call is the outermost of the C library's functions that the stack ends in. */
static struct wait_place place_of(const struct summary *summary, uint32_t stack)
{
    const char *state = function_on_top(summary, stack)->name;
    const char *call = NULL;
    const char *outside = NULL;
    const char *own = NULL;
    for (; stack && !own; stack = summary->stacks[stack].parent) {
        const struct function *function = function_on_top(summary, stack);
        if (summary->is_own[summary->stacks[stack].item])
            own = function->name;
        else if (outside || !is_user_code(function))
            continue;
        else if (summary->is_libc[summary->stacks[stack].item])
            call = function->name;
        else
            outside = function->name;
    }
    bool is_preempted = text_equal(state, label_preempted.names.frames->function);
    return (struct wait_place){
        .function = own ?: outside ?: call ?: label_unattributed.names.frames->function,
        .call = is_preempted ? "[waiting for a CPU]" : call ?: (own ? outside : NULL) ?: state};
}

static int compare_longest_first(const void *left, const void *right)
{
    const struct wait_row *a = left;
    const struct wait_row *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->number, b->number);
}

static wait_row_vec list_waits(const struct summary *summary)
{
    wait_row_vec rows = {0};
    struct interner numbers = {0};
    for (uint32_t stack = 1; stack < summary->stack_count; stack++) {
        if (!summary->waiting.by_stack[stack])
            continue;
        struct wait_place place = place_of(summary, stack);
        uint32_t number = intern(&numbers, &place, sizeof place);
        struct wait_row *row = vec_slot(&rows, number);
        *row = (struct wait_row){.place = place,
                                 .weight = row->weight + summary->waiting.by_stack[stack],
                                 .number = number};
    }
    interner_free(&numbers);
    vec_sort(&rows, compare_longest_first);
    return rows;
}

void put_waits(struct output *out, const struct summary *summary)
{
    if (history_value_type(summary->history, summary->event).unit != UNIT_MICROSECONDS)
        return;
    wait_row_vec rows = list_waits(summary);
    struct summary_table table = {0};
    summary_table_add(&table, "   Share     Waited", "Function that waits", "In");
    for (size_t i = 0; i < MIN(rows.count, MOST_ROWS); i++) {
        const struct wait_row *row = &rows.items[i];
        double percent = percent_of(row->weight, summary->waiting.sum);
        double seconds = (double)row->weight / 1e6;
        if (percent < LEAST_PERCENT)
            break;
        summary_table_add(&table,
                          arena_printf(&table.arena, " %6.2f%%  %9s", percent,
                                       format_quantity(seconds, seconds, QUANTITY_SECONDS).text),
                          row->place.function, row->place.call);
    }
    summary_table_finish(&table, out, summary->width);
    vec_free(&rows);
}
