/* What is still held, the peak and the churn, each by the line of the program that asked for it. */
#include "base/clock.h"
#include "base/text.h"
#include "report/quantity.h"
#include "report/summary/part.h"
#include "report/summary/table.h"

#include <fnmatch.h>

#define MOST_ROWS 5
#define LEAST_PERCENT 0.5

struct estimate {
    double sum, variance;
};

enum figure { FIGURE_LIVE, FIGURE_PEAK, FIGURE_ALLOCATED, FIGURE_ALLOCATIONS, FIGURES };

/* A level of a frame's names, plus one; or 0. */
struct call_site {
    uint32_t frame, level;
};

struct line {
    const struct function *function;
    const char *file; /* or NULL */
    uint32_t number;
    struct estimate figures[FIGURES];
};

struct lines {
    VEC(struct line) all;
    struct interner numbers;
    struct line whole;
};

static bool only_wraps_malloc(const struct function *function)
{
    return fnmatch("?(_)[xz]@(malloc|calloc|realloc|strdup|strndup)", function->name,
                   FNM_EXTMATCH) == 0;
}

/* For each stack of frames, the innermost call that the program's own code makes. */
static struct call_site *find_own_calls(const struct summary *summary)
{
    const struct profile *profile = &summary->history->profile;
    struct call_site *calls = xcalloc(profile->stacks.nodes.count, sizeof *calls);
    for (size_t stack = 1; stack < profile->stacks.nodes.count; stack++) {
        struct stack_node node = profile->stacks.nodes.items[stack];
        calls[stack] = calls[node.parent];
        for (uint32_t level = profile_names(profile, node.item)->count; level; level--) {
            uint32_t function = functions_at(summary->functions, node.item, level - 1);
            if (summary->ownership.is_own[function] &&
                !only_wraps_malloc(&summary->functions->all.items[function]))
                calls[stack] = (struct call_site){.frame = node.item, .level = level};
        }
    }
    return calls;
}

static struct line *line_at(struct lines *lines, const struct summary *summary,
                            struct call_site call)
{
    struct site site = site_at(&summary->history->profile, call.frame, call.level - 1);
    uint32_t function = functions_at(summary->functions, call.frame, call.level - 1);
    uint64_t key[] = {function, (uintptr_t)site.file, site.line};
    uint32_t number = intern(&lines->numbers, key, sizeof key);
    if (number == lines->all.count)
        vec_push(&lines->all, (struct line){.function = &summary->functions->all.items[function],
                                            .file = site.file,
                                            .number = site.line});
    return &lines->all.items[number];
}

static void add_block(struct line *line, const struct history_block *block)
{
    uint64_t values[FIGURES] = {[FIGURE_LIVE] = block->live,
                                [FIGURE_PEAK] = block->peak,
                                [FIGURE_ALLOCATED] = block->allocated,
                                [FIGURE_ALLOCATIONS] = block->allocations};
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        double value = (double)values[figure];
        line->figures[figure].sum += value;
        line->figures[figure].variance += value * value * block->doubt;
    }
}

static void add_up(struct lines *lines, const struct summary *summary)
{
    const struct history *history = summary->history;
    struct call_site *calls = find_own_calls(summary);
    vec_for_each (block, &history->blocks) {
        const struct bucket *bucket =
            sample_bucket(history, &history->samples.items[block->sample]);
        struct call_site call = calls[bucket->stack];
        if (!call.level)
            call = (struct call_site){.frame = bucket->leaf, .level = 1};
        add_block(line_at(lines, summary, call), block);
        add_block(&lines->whole, block);
    }
    free(calls);
}

static int compare_largest_first(const void *left, const void *right, void *context)
{
    const struct line *a = left;
    const struct line *b = right;
    enum figure figure = *(const enum figure *)context;
    return COMPARE(b->figures[figure].sum, a->figures[figure].sum) ?: COMPARE(a->function, b->function) ?: COMPARE(a->number, b->number);
}

static const char *describe(struct arena *arena, const struct line *line, enum figure figure)
{
    struct estimate estimate = line->figures[figure];
    double margin = margin_of_error(estimate.variance);
    return arena_printf(arena, "%9s %9s", format_size((uint64_t)estimate.sum).text,
                        margin >= 1 ? format_size((uint64_t)margin).text : "exact");
}

static void put_table(struct output *out, const struct summary *summary, struct lines *lines,
                      enum figure figure, const char *title)
{
    struct summary_table table = {0};
    double whole = lines->whole.figures[figure].sum;
    summary_table_add(&table, "     Bytes     Error", title, "Where");
    qsort_r(lines->all.items, lines->all.count, sizeof *lines->all.items, compare_largest_first,
            &figure);
    for (size_t i = 0; i < MIN(lines->all.count, MOST_ROWS); i++) {
        const struct line *line = &lines->all.items[i];
        if (100 * line->figures[figure].sum <= LEAST_PERCENT * whole)
            break;
        summary_table_add(
            &table, arena_printf(&table.arena, " %s", describe(&table.arena, line, figure)),
            line->function->name,
            line->file && line->number
                ? arena_printf(&table.arena, "%s:%u", base_name(line->file), line->number)
                : line->function->binary);
    }
    summary_table_finish(&table, out, summary->width);
}

static void put_total(struct output *out, const char *label, struct estimate estimate)
{
    double margin = margin_of_error(estimate.variance);
    put_format(out, "%-10s %s", label, format_size((uint64_t)estimate.sum).text);
    if (margin >= 1)
        put_format(out, " +/- %s", format_size((uint64_t)margin).text);
}

static void put_totals(struct output *out, const struct history *history, const struct line *whole)
{
    const struct heap *heap = &history->session->heap;
    double count = whole->figures[FIGURE_ALLOCATIONS].sum;
    put_char(out, '\n');
    put_total(out, "Still held", whole->figures[FIGURE_LIVE]);
    put_char(out, '\n');
    put_total(out, "Peak", whole->figures[FIGURE_PEAK]);
    if (history->inputs.count == 1)
        put_format(out, ", after %.2f s",
                   (double)(heap->peak_time - MIN(history->inputs.items->first, heap->peak_time)) /
                       NS_PER_S);
    put_char(out, '\n');
    put_total(out, "Allocated", whole->figures[FIGURE_ALLOCATED]);
    if (count < 1e6)
        put_format(out, ", in %.0f allocations\n", count);
    else
        put_format(out, ", in %s allocations\n",
                   format_quantity(count, count, QUANTITY_COUNT).text);
}

void put_heap(struct output *out, const struct summary *summary)
{
    struct lines lines = {0};
    if (summary->history->blocks.count)
        add_up(&lines, summary);
    if (!lines.all.items)
        return;
    put_totals(out, summary->history, &lines.whole);
    put_table(out, summary, &lines, FIGURE_LIVE, "Still held at the end");
    put_table(out, summary, &lines, FIGURE_PEAK, "Held at the peak");
    put_table(out, summary, &lines, FIGURE_ALLOCATED, "Allocated in all");
    vec_free(&lines.all);
    interner_free(&lines.numbers);
}
