#include "report/stat/stat_style.h"

#include "base/clock.h"

const char *row_excuse(const struct count_row *row)
{
    if (row->event->unsupported)
        return "<not supported>";
    return row_is_counted(row) ? NULL : "<not counted>";
}

int row_decimals(const struct count_row *row)
{
    double scale = row->event->scale;
    return scale < 0x1p63 && (double)(uint64_t)scale < scale ? 2 : 0;
}

struct metric metric_for_display(struct metric metric)
{
    static const char *const units[] = {"K/sec", "M/sec", "G/sec"};
    for (size_t i = 0; metric.is_rate && metric.value > 1000 && i < COUNT_OF(units); i++) {
        metric.value /= 1000;
        metric.unit = units[i];
    }
    return metric;
}

const char *aggregation_name(enum aggregation kind)
{
    static const char *const names[] = {
        [PER_NOTHING] = "",      [PER_CPU] = "cpu",   [PER_CORE] = "core",     [PER_DIE] = "die",
        [PER_SOCKET] = "socket", [PER_NODE] = "node", [PER_THREAD] = "thread",
    };
    return names[kind];
}

bool aggregation_spans_cpus(enum aggregation kind)
{
    return kind >= PER_CORE && kind <= PER_NODE;
}

void put_interval_time(const struct stat_page *page, int seconds_width)
{
    put_unsigned(page->out, page->table->time_ns / NS_PER_S, seconds_width);
    put_char(page->out, '.');
    put_zero_padded(page->out, page->table->time_ns % NS_PER_S, 9);
}

void end_plain_line(const struct stat_page *page)
{
    put_char(page->out, '\n');
}
