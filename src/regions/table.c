#include "regions/table.h"

void region_table_durations(const struct region_table *table, const char *name, u64_vec *durations)
{
    vec_for_each (totals, &table->totals)
        if (totals->calls && region_is_called(totals->region, name))
            vec_append(durations, totals->durations.items, totals->durations.count);
}

struct region_totals region_table_sum(const struct region_table *table, const char *name)
{
    struct region_totals sum = {0};
    vec_for_each (totals, &table->totals) {
        if (!totals->calls || !region_is_called(totals->region, name))
            continue;
        sum.calls += totals->calls;
        if (region_is_within(totals->region->parent, name))
            continue;
        sum.total_ns += totals->total_ns;
        for (size_t event = 0; event < totals->counts.count; event++) {
            struct reading *count = vec_slot(&sum.counts, event);
            count->value += totals->counts.items[event].value;
            count->enabled += totals->counts.items[event].enabled;
            count->running += totals->counts.items[event].running;
        }
    }
    return sum;
}

void region_table_keep(struct region_table *table)
{
    table->kept_runs = table->runs;
    vec_for_each (totals, &table->totals) {
        totals->kept.calls = totals->calls;
        totals->kept.total_ns = totals->total_ns;
        totals->kept.duration_count = totals->durations.count;
        totals->kept.counts.count = 0;
        vec_append(&totals->kept.counts, totals->counts.items, totals->counts.count);
    }
}

void region_table_revert(struct region_table *table)
{
    table->runs = table->kept_runs;
    vec_for_each (totals, &table->totals) {
        totals->calls = totals->kept.calls;
        totals->total_ns = totals->kept.total_ns;
        totals->durations.count = totals->kept.duration_count;
        totals->counts.count = 0;
        vec_append(&totals->counts, totals->kept.counts.items, totals->kept.counts.count);
    }
}

void region_table_free(struct region_table *table)
{
    vec_for_each (totals, &table->totals) {
        vec_free(&totals->durations);
        vec_free(&totals->counts);
        vec_free(&totals->kept.counts);
    }
    vec_free(&table->totals);
    regions_free(&table->regions);
    *table = (struct region_table){0};
}

static int compare_durations(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t percentile(const u64_vec *sorted, size_t percent)
{
    return sorted->items[(sorted->count * percent + 99) / 100 - 1];
}

struct duration_summary summarise_durations(u64_vec *durations)
{
    if (!durations->count)
        return (struct duration_summary){0};
    vec_sort(durations, compare_durations);
    return (struct duration_summary){.least = durations->items[0],
                                     .median = percentile(durations, 50),
                                     .p99 = percentile(durations, 99),
                                     .most = vec_last(durations)};
}
