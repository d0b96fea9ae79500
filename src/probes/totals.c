#include "probes/totals.h"

#include "base/io.h"
#include "probes/cost.h"

bool probe_is_entry(const struct probe *probe)
{
    return probe->kind != HIT_EXIT && probe->kind != HIT_SWITCH;
}

static void add_hits(struct probe_totals *totals, const struct probe_plan *plan,
                     const struct probe *probe, uint64_t hits)
{
    if (!hits)
        return;
    struct hit_costs costs = probe_hit_costs(plan->uses_uprobes);
    totals->hits += hits;
    totals->entries += probe_is_entry(probe) ? hits : 0;
    totals->cost_ns += hits * (probe->is_on_push ? costs.on_push : costs.elsewhere);
}

struct probe_totals probe_totals_read(const struct probe_plan *plan, const int *leaders,
                                      size_t leader_count)
{
    size_t size = READ_VALUES + plan->probes.count + MARK_COUNTER_LIMIT + 1;
    uint64_t *words = xcalloc(size, sizeof *words);
    struct probe_totals totals = {0};
    for (size_t leader = 0; leader < leader_count; leader++) {
        ssize_t got = read_some(leaders[leader], words, size * sizeof *words);
        totals.was_displaced |= got == 0;
        totals.cpu_ns += got > 0 ? words[READ_RUNNING] : 0;
        for (size_t i = 0; got > 0 && i < plan->probes.count; i++)
            add_hits(&totals, plan, &plan->probes.items[i], words[READ_VALUES + i]);
    }
    free(words);
    return totals;
}

double probe_totals_share(const struct probe_totals *before, const struct probe_totals *after,
                          uint64_t least_ns)
{
    if (after->cost_ns <= before->cost_ns)
        return 0;
    double cost = (double)(after->cost_ns - before->cost_ns);
    uint64_t time = MAX(after->cpu_ns - before->cpu_ns, least_ns);
    return MIN(cost / (double)MAX(time, 1), 1);
}
