#include "report/summary/waits.h"

#include "base/escape.h"
#include "profile/waits.h"
#include "report/quantity.h"
#include "report/summary/part.h"
#include "report/summary/table.h"

#include <inttypes.h>

/* A path or an address is of little use if it is shortened. */
#define FULL_WIDTH 400

struct row_limits {
    size_t waits, idle, blames;
    double least_percent; /* of the longest row of its table */
};

static struct quantity_text format_time(uint64_t microseconds)
{
    double seconds = (double)microseconds / 1e6;
    return format_quantity(seconds, seconds, QUANTITY_SECONDS);
}

static void put_stack(struct output *out, const struct history *history, uint32_t stack)
{
    const struct functions *functions = &history->functions;
    const struct stack_node *nodes = functions->stacks.table.nodes.items;
    for (; stack; stack = nodes[stack].parent) {
        const struct function *function = &functions->all.items[nodes[stack].item];
        if (function->kind == FUNCTION_KERNEL || function->kind == FUNCTION_WAITING)
            continue;
        put_text(out, "      ");
        put_name(out, function->lone_name, 0);
        put_char(out, '\n');
    }
}

static void put_deadlocks(struct output *out, const struct history *history,
                          const struct wait_table *waits)
{
    if (waits->deadlocked.count)
        put_text(out, "\nDeadlock: these threads wait for each other's locks.\n");
    vec_for_each (thread, &waits->deadlocked) {
        put_format(out, "\n  Thread %d (", thread->track->tid);
        put_name(out, thread->track->name, 0);
        put_text(out, ") waits for ");
        put_name(out, thread->cause, 0);
        put_format(out, ", which thread %d holds:\n", thread->holder);
        put_stack(out, history, thread->stack);
    }
}

static void put_rows(struct output *out, const struct wait_table *waits, bool of_idle,
                     struct row_limits limits, int width)
{
    struct summary_table table = {0};
    const struct wait_row *longest = NULL;
    summary_table_add(&table, "    Waited   Count   Longest  Threads",
                      of_idle ? "Idle in" : "Waits in", "For");
    vec_for_each (row, &waits->rows) {
        if (row->is_idle != of_idle || table.rows.count > (of_idle ? limits.idle : limits.waits))
            continue;
        longest = longest ?: row;
        if (percent_of(row->total, longest->total) < limits.least_percent)
            break;
        summary_table_add(&table,
                          arena_printf(&table.arena, "%10s %7" PRIu64 " %9s %8u",
                                       format_time(row->total).text, row->count,
                                       format_time(row->longest).text, row->threads),
                          row->function, row->cause);
    }
    summary_table_finish(&table, out, width);
}

static void put_blames(struct output *out, const struct wait_table *waits, struct row_limits limits,
                       int width)
{
    struct summary_table table = {0};
    summary_table_add(&table, "    Caused", "Keeps others waiting", "At");
    vec_for_each (row, &waits->blames)
        if (table.rows.count <= limits.blames &&
            percent_of(row->waiting, waits->blames.items->waiting) >= limits.least_percent)
            summary_table_add(&table,
                              arena_printf(&table.arena, "%10s", format_time(row->waiting).text),
                              row->function, row->cause);
    summary_table_finish(&table, out, width);
}

static void put_tables(struct output *out, const struct history *history,
                       const struct ownership *ownership, struct row_limits limits, int width)
{
    struct wait_table waits;
    wait_table_build(&waits, history, ownership);
    put_deadlocks(out, history, &waits);
    put_rows(out, &waits, false, limits, width);
    put_blames(out, &waits, limits, width);
    put_rows(out, &waits, true, limits, width);
    wait_table_free(&waits);
}

void put_waits(struct output *out, const struct summary *summary)
{
    put_tables(out, summary->history, &summary->ownership,
               (struct row_limits){.waits = 5, .idle = 3, .blames = 3, .least_percent = 1},
               summary->width);
}

bool print_waits(struct output *out, const struct history *history, double least_percent)
{
    struct ownership ownership = find_ownership(history);
    put_tables(out, history, &ownership,
               (struct row_limits){.waits = SIZE_MAX,
                                   .idle = SIZE_MAX,
                                   .blames = SIZE_MAX,
                                   .least_percent = least_percent},
               FULL_WIDTH);
    ownership_free(&ownership);
    return history->waits.count;
}
