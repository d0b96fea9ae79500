#include "capture/region_table.h"

#include "base/text.h"

static bool is_called(const char *path, const char *name)
{
    return text_equal(path, name) ||
           (ends_with(path, name) && path[strlen(path) - strlen(name) - 1] == '/');
}

void region_table_durations(const struct region_table *table, const char *name, u64_vec *durations)
{
    vec_for_each (totals, &table->totals)
        if (totals->calls && is_called(totals->region->path, name))
            vec_append(durations, totals->durations.items, totals->durations.count);
}

void region_table_free(struct region_table *table)
{
    vec_for_each (totals, &table->totals) {
        vec_free(&totals->durations);
        vec_free(&totals->counts);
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
    return (struct duration_summary){durations->items[0], percentile(durations, 50),
                                     percentile(durations, 99), vec_last(durations)};
}
