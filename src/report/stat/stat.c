#include "report/stat/stat.h"

#include "base/text.h"
#include "report/stat/stat_style.h"

#define LINES_BETWEEN_HEADINGS 25
#define CLEAR_SCREEN "\033[H\033[2J"

static void print_counts(const struct stat_page *page, const struct stat_style *style)
{
    vec_for_each (row, &page->table->rows) {
        if (page->printer->hides_zeros && (*row)->value.mean <= 0)
            continue;
        style->start_line(page, *row);
        style->count(page, *row);
        style->end_line(page);
    }
}

static int compare_columns(const void *a, const void *b)
{
    return COMPARE(((const struct metric_column *)a)->event,
                   ((const struct metric_column *)b)->event);
}

/* A unit alone is the heading, unless it says too little or is there twice. */
static void qualify_headings(metric_column_vec *columns, struct arena *arena)
{
    metric_column_vec plain = {0};
    vec_append(&plain, columns->items, columns->count);
    vec_for_each (column, columns) {
        bool ambiguous = *column->heading == '/';
        vec_for_each (other, &plain)
            ambiguous |=
                other->event != column->event && text_equal(other->heading, column->heading);
        const char *cgroup = column->event->cgroup;
        if (ambiguous)
            column->heading =
                arena_printf(arena, "%s %s%s%s", column->event->name, cgroup ? cgroup : "",
                             cgroup ? " " : "", column->heading);
    }
    vec_free(&plain);
}

static metric_column_vec find_columns(const struct count_table *table, struct arena *arena)
{
    metric_column_vec columns = {0};
    bool *seen = arena_alloc(arena, table->events->all.count);
    vec_for_each (entry, &table->rows) {
        const struct count_row *row = *entry;
        size_t index = event_index(table->events, row->event);
        if (!row->metric.unit || seen[index])
            continue;
        seen[index] = true;
        const char *heading = row->metric.unit;
        if (row->metric.is_percentage)
            heading = arena_printf(arena, "%% %s", heading);
        vec_push(&columns, (struct metric_column){.event = row->event, .heading = heading});
    }
    vec_sort(&columns, compare_columns);
    qualify_headings(&columns, arena);
    return columns;
}

static void print_metrics(const struct stat_page *page, const struct stat_style *style,
                          const metric_column_vec *columns)
{
    for (size_t first = 0, size; first < page->table->rows.count; first += size) {
        struct count_row *const *rows = &page->table->rows.items[first];
        size = count_table_rows_at_scope(page->table, first);
        style->start_line(page, rows[0]);
        vec_for_each (column, columns) {
            struct metric metric = {0};
            for (size_t i = 0; i < size; i++)
                metric = rows[i]->event == column->event ? rows[i]->metric : metric;
            style->metric(page, column, &metric);
        }
        style->end_line(page);
    }
}

static void print_page(struct stat_page page, bool with_heading, const struct cpu_times *times)
{
    static const struct stat_style *const styles[] = {[STAT_TEXT] = &stat_text_style,
                                                      [STAT_CSV] = &stat_csv_style,
                                                      [STAT_JSON] = &stat_json_style};
    const struct stat_style *style = styles[page.printer->format];
    page.out = page.printer->out;
    struct json json = json_to(page.out, JSON_PERF_STAT);
    page.json = &json;
    page.unit_width = (int)strlen("unit");
    vec_for_each (event, &page.table->events->all) {
        page.unit_width = MAX(page.unit_width, (int)strlen(event->unit));
        page.has_cgroups |= event->cgroup != NULL;
    }

    struct arena arena = {0};
    metric_column_vec columns = {0};
    if (page.printer->metrics_only)
        columns = find_columns(page.table, &arena);
    page.has_no_metrics = page.printer->metrics_only && !columns.count;
    if (with_heading && style->heading)
        style->heading(&page, page.printer->metrics_only ? &columns : NULL);
    if (page.printer->metrics_only)
        print_metrics(&page, style, &columns);
    else
        print_counts(&page, style);
    if (!page.is_interval && style->footer)
        style->footer(&page, times);
    vec_free(&columns);
    arena_free(&arena);
    output_flush(page.out);
}

void stat_print_interval(struct stat_printer *printer, const struct count_table *table)
{
    bool for_people = printer->format == STAT_TEXT;
    if (for_people && printer->clears_screen)
        put_text(printer->out, CLEAR_SCREEN);
    bool with_heading =
        for_people ? printer->clears_screen || printer->intervals % LINES_BETWEEN_HEADINGS == 0
                   : printer->intervals == 0;
    printer->intervals++;
    print_page((struct stat_page){.printer = printer, .table = table, .is_interval = true},
               with_heading, NULL);
}

void stat_print_totals(struct stat_printer *printer, const struct count_table *table,
                       const struct cpu_times *times)
{
    print_page((struct stat_page){.printer = printer, .table = table},
               printer->format == STAT_TEXT || !printer->intervals, times);
}
