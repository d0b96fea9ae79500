#include "report/stat/stat_regions.h"

#include "base/clock.h"
#include "base/escape.h"
#include "report/stat/stat_style.h"

#include <inttypes.h>

struct region_page {
    struct stat_page page;
    const char *path;
    uint64_t calls;
    bool has_durations;
    struct duration_summary durations;
};

static uint64_t per_run(uint64_t sum, uint64_t runs)
{
    return (sum + runs / 2) / runs;
}

static void fill_table(struct count_table *table, const struct region_totals *totals, uint64_t runs)
{
    struct counts counts = {.measured_ns = per_run(totals->total_ns, runs)};
    vec_for_each (event, &table->events->all) {
        size_t index = event_index(table->events, event);
        struct reading sum =
            index < totals->counts.count ? totals->counts.items[index] : (struct reading){0};
        if (event->tool == TOOL_DURATION)
            sum = (struct reading){.value = totals->total_ns,
                                   .enabled = totals->total_ns,
                                   .running = totals->total_ns};
        /* Its total came from the kernel's books, which know nothing of regions. */
        if (event->recovered)
            sum = (struct reading){0};
        /* Unlike a duration, the counters also cover some of their own reading. */
        counts.measured_ns = MAX(counts.measured_ns, per_run(sum.enabled, runs));
        vec_push(&counts.all,
                 (struct count){(uint32_t)index, -1, -1, per_run(sum.value, runs),
                                per_run(sum.enabled, runs), per_run(sum.running, runs)});
    }
    count_table_add(table, &counts);
    vec_free(&counts.all);
}

static void put_duration(struct output *out, const char *label, uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)ns;
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    put_format(out, "%s %.*f %s", label, unit ? 2 : 0, value, units[unit]);
}

static void print_text(const struct region_page *region)
{
    struct output *out = region->page.out;
    put_text(out, "\n Region '");
    put_name(out, region->path, 0);
    put_format(out, "': %" PRIu64 " call%s", region->calls, region->calls == 1 ? "" : "s");
    if (region->has_durations) {
        put_duration(out, "; min", region->durations.least);
        put_duration(out, ", median", region->durations.median);
        put_duration(out, ", p99", region->durations.p99);
        put_duration(out, ", max", region->durations.most);
    }
    put_text(out, "\n\n");
    vec_for_each (row, &region->page.table->rows) {
        stat_text_style.count(&region->page, *row);
        put_char(out, '\n');
    }
}

static void print_csv_line(const struct region_page *region, const struct count_row *row)
{
    const struct duration_summary *summary = &region->durations;
    const uint64_t durations[] = {summary->least, summary->median, summary->p99, summary->most};
    const struct stat_page *page = &region->page;
    stat_csv_style.field(page, region->path);
    put_unsigned(page->out, region->calls, 0);
    if (row) {
        put_text(page->out, page->printer->separator);
        stat_csv_style.count(page, row);
    }
    for (size_t i = 0; i < COUNT_OF(durations); i++) {
        put_text(page->out, page->printer->separator);
        if (region->has_durations)
            put_unsigned(page->out, durations[i], 0);
    }
    put_char(page->out, '\n');
}

static void put_json_duration(const struct region_page *region, const char *key, uint64_t ns)
{
    if (region->has_durations)
        json_unsigned(region->page.json, key, ns);
    else
        json_null(region->page.json, key);
}

static void print_json_line(const struct region_page *region, const struct count_row *row)
{
    struct json *json = region->page.json;
    json_object(json, NULL);
    json_string(json, "region", region->path);
    json_unsigned(json, "calls", region->calls);
    if (row)
        stat_json_style.count(&region->page, row);
    put_json_duration(region, "duration-min-ns", region->durations.least);
    put_json_duration(region, "duration-median-ns", region->durations.median);
    put_json_duration(region, "duration-p99-ns", region->durations.p99);
    put_json_duration(region, "duration-max-ns", region->durations.most);
    json_end(json);
}

/* `row` is NULL if nothing is counted. */
static void print_line(const struct region_page *region, const struct count_row *row)
{
    if (region->page.printer->separator)
        print_csv_line(region, row);
    else
        print_json_line(region, row);
}

static void print_region(const struct stat_printer *printer, const struct count_table *whole,
                         struct region_totals *totals, uint64_t runs)
{
    struct count_table table = {.options = whole->options, .events = whole->events};
    fill_table(&table, totals, runs);
    struct json json = json_to(printer->out, JSON_PERF_STAT);
    struct region_page region = {
        .page = {.printer = printer,
                 .table = &table,
                 .out = printer->out,
                 .json = &json,
                 .unit_width = (int)strlen("msec")},
        .path = totals->region->path,
        .calls = per_run(totals->calls, runs),
        .has_durations = totals->durations.count > 0,
        .durations = summarise_durations(&totals->durations),
    };
    if (printer->format == STAT_TEXT)
        print_text(&region);
    else if (!table.rows.count)
        print_line(&region, NULL);
    else
        vec_for_each (row, &table.rows)
            print_line(&region, *row);
    count_table_free(&table);
}

static int compare_regions(const void *left, const void *right)
{
    return region_compare((*(struct region_totals *const *)left)->region,
                          (*(struct region_totals *const *)right)->region);
}

bool stat_print_regions(const struct stat_printer *printer, const struct count_table *whole,
                        struct region_table *regions)
{
    struct stat_printer without_spread = *printer;
    without_spread.shows_spread = false;
    VEC(struct region_totals *) called = {0};
    vec_for_each (totals, &regions->totals)
        if (totals->calls)
            vec_push(&called, totals);
    vec_sort(&called, compare_regions);
    vec_for_each (totals, &called)
        print_region(&without_spread, whole, *totals, MAX(regions->runs, 1));
    output_flush(printer->out);
    bool printed = called.count;
    vec_free(&called);
    return printed;
}
