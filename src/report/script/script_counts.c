#include "report/script/script_counts.h"

#include "base/escape.h"

#include <inttypes.h>

static int compare_places(const void *left, const void *right)
{
    const struct count *a = left;
    const struct count *b = right;
    return COMPARE(a->event, b->event) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->cpu, b->cpu);
}

/* The file has running totals, and perf prints what each round adds. */
static void print_round(struct script_counts *counts, struct output *out)
{
    struct counts *now = &counts->file.counts;
    if (!counts->has_heading)
        put_format(out, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL", "ENA", "RUN",
                   "TIME", "EVENT");
    counts->has_heading = true;
    vec_sort(&now->all, compare_places);
    for (size_t i = 0; i < now->all.count; i++) {
        const struct count *count = &now->all.items[i];
        struct count *earlier = vec_slot(&counts->previous.all, i);
        struct count base = compare_places(earlier, count) == 0 ? *earlier : (struct count){0};
        put_format(out, "%3d %8d %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " ",
                   count->cpu, count->tid, count->value - base.value, count->enabled - base.enabled,
                   count->running - base.running, now->time_ns);
        put_name(out, counts->file.events.all.items[count->event].name, 0);
        put_char(out, '\n');
        *earlier = *count;
    }
    output_flush(out);
}

void script_counts_add(struct script_counts *counts, const struct metadata *metadata,
                       const char *name, const struct record *record, struct output *out)
{
    uint32_t type = record->header->type;
    if (type < RECORD_FIRST_OF_TOOLS || counts->is_damaged)
        return;
    if (!counts->file.table)
        counts->file =
            (struct count_reader){.metadata = metadata, .name = name, .table = &counts->table};
    enum count_reading reading = count_reader_take(&counts->file, record, &counts->damage);
    counts->is_damaged =
        reading == COUNTS_FAILED && (type == RECORD_STAT || type == RECORD_STAT_ROUND);
    if (reading == COUNTS_READ)
        print_round(counts, out);
}

void script_counts_free(struct script_counts *counts)
{
    count_reader_free(&counts->file);
    count_table_free(&counts->table);
    vec_free(&counts->previous.all);
}
