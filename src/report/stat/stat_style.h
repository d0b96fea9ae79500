/* What differs between stat's three formats. stat.c decides what to print, and in which order. */
#pragma once

#include "formats/json.h"
#include "report/stat/stat_printer.h"

struct stat_page {
    const struct stat_printer *printer;
    const struct count_table *table;
    struct output *out;
    struct json *json; /* writes to `out` */
    bool is_interval;
    int unit_width;
    bool has_cgroups;
    bool has_no_metrics; /* although only metrics are wanted */
};

/* With --metric-only, a scope has one line, and each metric a column. */
struct metric_column {
    const struct event *event;
    const char *heading;
};

typedef VEC(struct metric_column) metric_column_vec;

struct stat_style {
    /* These two may be NULL. `columns` is NULL unless only metrics are shown. */
    void (*heading)(const struct stat_page *page, const metric_column_vec *columns);
    void (*footer)(const struct stat_page *page, const struct cpu_times *times);

    /* A line starts with the time and the scope. Then comes a count, or a metric for each column.
     */
    void (*start_line)(const struct stat_page *page, const struct count_row *row);
    void (*count)(const struct stat_page *page, const struct count_row *row);
    void (*metric)(const struct stat_page *page, const struct metric_column *column,
                   const struct metric *metric);
    void (*end_line)(const struct stat_page *page);
    /* CSV only: a name, and the separator after it. */
    void (*field)(const struct stat_page *page, const char *name);
};

extern const struct stat_style stat_text_style, stat_csv_style, stat_json_style;

/* "<not counted>" or "<not supported>"; NULL if it has a value. */
const char *row_excuse(const struct count_row *row);
/* How many decimals its value deserves. */
int row_decimals(const struct count_row *row);
/* A rate gets the prefix K, M or G. */
struct metric metric_for_display(struct metric metric);

/* "cpu", "core", "thread"…; and whether such scopes are shown with their number of CPUs. */
const char *aggregation_name(enum aggregation kind);
bool aggregation_spans_cpus(enum aggregation kind);
void put_interval_time(const struct stat_page *page, int seconds_width);
void end_plain_line(const struct stat_page *page);
