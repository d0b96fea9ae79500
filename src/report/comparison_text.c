/* For people: plain text, and the same tables and sentences in Markdown. */
#include "base/escape.h"
#include "report/comparison.h"
#include "report/quantity.h"

#include <math.h>

enum column {
    COLUMN_METRIC,
    COLUMN_TYPICAL,
    COLUMN_INTERVAL,
    COLUMN_OUTLIERS,
    COLUMN_CHANGE,
    COLUMN_COUNT
};

struct page {
    struct output *out;
    const struct comparison *comparison;
    bool is_markdown;
    struct arena arena;
};

static enum quantity quantity_of(const struct page *page, size_t metric)
{
    enum metric_unit unit = page->comparison->metrics.items[metric].unit;
    return unit == UNIT_SECONDS ? QUANTITY_SECONDS
           : unit == UNIT_BYTES ? QUANTITY_BYTES
                                : QUANTITY_COUNT;
}

static const char *describe_change(struct page *page, size_t contender, size_t metric)
{
    struct estimated_change change = comparison_change(page->comparison, contender, metric);
    struct estimate by = change.estimate;
    const char *mark = verdict_of(by, 0) == VERDICT_UNCLEAR ? "" : " *";
    if (!change.is_absolute)
        return arena_printf(&page->arena, "%+.1f%% (%+.1f%% to %+.1f%%)%s", 100 * by.value,
                            100 * by.low, 100 * by.high, mark);
    enum quantity quantity = quantity_of(page, metric);
    double like = MAX(fabs(by.low), fabs(by.high));
    return arena_printf(&page->arena, "%s (%s to %s)%s",
                        format_delta(by.value, like, quantity).text,
                        format_delta(by.low, like, quantity).text,
                        format_delta(by.high, like, quantity).text, mark);
}

static void fill_row(struct page *page, size_t contender, size_t metric, const char **cells)
{
    const struct comparison *comparison = page->comparison;
    struct estimate typical = comparison_typical(comparison, contender, metric);
    enum quantity quantity = quantity_of(page, metric);
    size_t outliers =
        series_summarise(&comparison->contenders.items[contender].runs.items[metric]).outliers;
    struct quantity_text low = format_quantity(typical.low, typical.value, quantity);
    cells[COLUMN_METRIC] = comparison->metrics.items[metric].name;
    cells[COLUMN_TYPICAL] =
        arena_strdup(&page->arena, format_quantity(typical.value, typical.value, quantity).text);
    cells[COLUMN_INTERVAL] =
        arena_printf(&page->arena, "%.*s to %s", (int)strcspn(low.text, " "), low.text,
                     format_quantity(typical.high, typical.value, quantity).text);
    cells[COLUMN_OUTLIERS] = outliers ? arena_printf(&page->arena, "%zu", outliers) : "";
    cells[COLUMN_CHANGE] = contender ? describe_change(page, contender, metric) : "";
}

/* A code span needs a longer fence than any run of backticks in it. */
static void put_code(const struct page *page, const char *text)
{
    size_t longest = 0;
    for (const char *tick = text; (tick = strchr(tick, '`')); tick++)
        longest = MAX(longest, strspn(tick, "`"));
    int fence = page->is_markdown ? (int)longest + 1 : 0;
    put_repeated(page->out, '`', fence);
    put_repeated(page->out, ' ', fence > 1);
    put_name(page->out, text, 0);
    put_repeated(page->out, ' ', fence > 1);
    put_repeated(page->out, '`', fence);
}

static void put_markdown_row(struct output *out, const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        put_text(out, "| ");
        struct output plain = output_to_memory();
        put_name(&plain, cells[i], 0);
        for (const char *next = output_text(&plain); *next; next++) {
            put_repeated(out, '\\', !!strchr("\\`*_[]<&|~", *next));
            put_char(out, *next);
        }
        vec_free(&plain.buffer);
        put_char(out, ' ');
    }
    put_text(out, "|\n");
}

static void put_row(const struct page *page, const char *const *cells, size_t count)
{
    if (page->is_markdown) {
        put_markdown_row(page->out, cells, count);
        return;
    }
    int widths[] = {0, 9, 19, 8, 0};
    vec_for_each (metric, &page->comparison->metrics)
        widths[COLUMN_METRIC] = MIN(widths[COLUMN_METRIC], -name_width(metric->name));
    while (!*cells[count - 1])
        count--;
    for (size_t i = 0; i < count; i++) {
        put_text(page->out, i == COLUMN_TYPICAL ? " " : "  ");
        put_name(page->out, cells[i], widths[i]);
    }
    put_char(page->out, '\n');
}

static void put_table(struct page *page, size_t contender)
{
    const struct comparison *comparison = page->comparison;
    const char *cells[] = {"", "typical", "95% interval", "outliers", "change from 1"};
    size_t count = contender ? COLUMN_COUNT : COLUMN_CHANGE;
    put_format(page->out, page->is_markdown ? "**Command %zu:** " : "Command %zu: ", contender + 1);
    put_code(page, comparison->contenders.items[contender].label);
    put_text(page->out, page->is_markdown ? "\n\n" : "\n");
    put_row(page, cells, count);
    if (page->is_markdown)
        put_text(page->out, contender ? "|---|--:|--:|--:|---|\n" : "|---|--:|--:|--:|\n");
    for (size_t metric = 0; metric < comparison->metrics.count; metric++) {
        if (comparison_has_metric(comparison, metric)) {
            fill_row(page, contender, metric, cells);
            put_row(page, cells, count);
        }
    }
    put_char(page->out, '\n');
}

static void put_verdict(const struct page *page, size_t contender)
{
    static const char *const limit_words[] = {[VERDICT_UNCLEAR] = "not clearly above",
                                              [VERDICT_MORE] = "above",
                                              [VERDICT_LESS] = "within"};
    const struct comparison *comparison = page->comparison;
    struct estimate change = comparison_change(comparison, contender, 0).estimate;
    enum verdict verdict = verdict_of(change, 0);
    put_format(page->out, "%sCommand %zu", page->is_markdown ? "- " : "", contender + 1);
    if (verdict == VERDICT_UNCLEAR)
        put_text(page->out, " shows no clear difference from command 1");
    else
        put_format(page->out, " is %s than command 1: it takes %.1f%% %s time",
                   verdict == VERDICT_MORE ? "slower" : "faster", 100 * fabs(change.value),
                   verdict == VERDICT_MORE ? "more" : "less");
    if (comparison->region) {
        put_text(page->out, " in ");
        put_code(page, comparison->region);
    }
    put_format(page->out, " (%+.1f%% to %+.1f%%).", 100 * change.low, 100 * change.high);
    if (comparison->has_limit)
        put_format(page->out, " That is %s the limit of %g%%.",
                   limit_words[verdict_of(change, comparison->limit)], 100 * comparison->limit);
    put_char(page->out, '\n');
}

static void put_page(struct page *page)
{
    static const char *const endings[] = {[END_CLEAR] = ", until the result was clear",
                                          [END_BUDGET] =
                                              "; a larger --budget would narrow the intervals",
                                          [END_ROUNDS] = "",
                                          [END_INTERRUPTED] = ", until interrupted"};
    const struct comparison *comparison = page->comparison;
    for (size_t i = 0; i < comparison->contenders.count; i++)
        put_table(page, i);
    put_format(page->out, "%zu runs of each in %.1f s%s. %s marks a clear change.\n%s",
               comparison->rounds, comparison->seconds, endings[comparison->end],
               page->is_markdown ? "\\*" : "*", page->is_markdown ? "\n" : "");
    for (size_t i = 1; i < comparison->contenders.count; i++)
        put_verdict(page, i);
    arena_free(&page->arena);
}

void print_comparison_text(struct output *out, const struct comparison *comparison)
{
    put_page(&(struct page){.out = out, .comparison = comparison});
}

void print_comparison_markdown(struct output *out, const struct comparison *comparison)
{
    put_page(&(struct page){.out = out, .comparison = comparison, .is_markdown = true});
}
