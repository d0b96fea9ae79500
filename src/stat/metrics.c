#include "stat/metrics.h"

#include "base/output.h"
#include "base/text.h"
#include "host/pmu.h"

struct siblings {
    struct count_row *const *rows;
    size_t count;
    const struct count_row *own;
    const struct count_row *clock; /* in its cgroup, or NULL */
};

static bool same_or_both_null(const char *a, const char *b)
{
    return a && b ? text_equal(a, b) : a == b;
}

/* A ratio of cycles:u to instructions:k, or of two kinds of core, would mean nothing. */
static bool is_comparable(const struct event *a, const struct event *b)
{
    return !b->unsupported && same_or_both_null(a->cgroup, b->cgroup) &&
           (!a->pmu || !b->pmu || text_equal(a->pmu, b->pmu)) &&
           a->attr.exclude_user == b->attr.exclude_user &&
           a->attr.exclude_kernel == b->attr.exclude_kernel &&
           a->attr.exclude_hv == b->attr.exclude_hv &&
           a->attr.exclude_host == b->attr.exclude_host &&
           a->attr.exclude_idle == b->attr.exclude_idle;
}

static struct metric ratio(const char *unit, int decimals, double part, double whole)
{
    return (struct metric){.unit = unit,
                           .value = whole > 0 ? part / whole : 0,
                           .known = whole > 0,
                           .decimals = decimals};
}

static struct metric percentage(const char *unit, int decimals, double part, double whole)
{
    struct metric metric = ratio(unit, decimals, 100 * part, whole);
    metric.is_percentage = true;
    return metric;
}

#define HARDWARE(part, whole) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##part, PERF_COUNT_HW_##whole
#define LOAD_MISSES(cache)                                                                   \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_MISS << 16, \
        PERF_COUNT_HW_CACHE_##cache

static const struct {
    uint32_t type;
    uint64_t part, whole;
    const char *unit;
} generic_ratios[] = {
    {HARDWARE(INSTRUCTIONS, CPU_CYCLES), "insn per cycle"},
    {HARDWARE(BRANCH_MISSES, BRANCH_INSTRUCTIONS), "of all branches"},
    {HARDWARE(CACHE_MISSES, CACHE_REFERENCES), "of all cache refs"},
    {HARDWARE(STALLED_CYCLES_FRONTEND, CPU_CYCLES), "frontend cycles idle"},
    {HARDWARE(STALLED_CYCLES_BACKEND, CPU_CYCLES), "backend cycles idle"},
    {LOAD_MISSES(L1D), "of all L1-dcache accesses"},
    {LOAD_MISSES(L1I), "of all L1-icache accesses"},
    {LOAD_MISSES(LL), "of all LL-cache accesses"},
    {LOAD_MISSES(DTLB), "of all dTLB cache accesses"},
    {LOAD_MISSES(ITLB), "of all iTLB cache accesses"},
};

static struct metric generic_metric(const struct siblings *siblings)
{
    const struct count_row *own = siblings->own;
    for (size_t i = 0; i < COUNT_OF(generic_ratios); i++) {
        if (!event_is(own->event, generic_ratios[i].type, generic_ratios[i].part))
            continue;
        bool is_share = !event_is(own->event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
        for (size_t j = 0; j < siblings->count; j++) {
            const struct count_row *whole = siblings->rows[j];
            if (event_is(whole->event, generic_ratios[i].type, generic_ratios[i].whole) &&
                is_comparable(own->event, whole->event))
                return (is_share ? percentage : ratio)(generic_ratios[i].unit, 2, own->value.mean,
                                                       whole->value.mean);
        }
    }
    return (struct metric){0};
}

/* Top-down analysis sorts each of the core's issue slots into one of four kinds. Newer cores count
 * those kinds; older ones count five things from which they follow. */
#define KINDS 4
static const char *const kind_units[KINDS] = {"retiring", "bad speculation", "frontend bound",
                                              "backend bound"};
static const char *const direct_events[] = {"topdown-retiring", "topdown-bad-spec",
                                            "topdown-fe-bound", "topdown-be-bound", NULL};
enum { RETIRED, ISSUED, FETCH_BUBBLES, TOTAL, RECOVERY_BUBBLES };
static const char *const indirect_events[] = {"topdown-slots-retired",    "topdown-slots-issued",
                                              "topdown-fetch-bubbles",    "topdown-total-slots",
                                              "topdown-recovery-bubbles", NULL};

/* Reads all of `aliases`. Returns the index of the one that is the row's own event, or -1 if any is
 * missing. */
static int gather(const struct siblings *siblings, const char *const *aliases, double *values)
{
    int own = -1;
    for (int i = 0; aliases[i]; i++) {
        const struct count_row *found = NULL;
        for (size_t j = 0; j < siblings->count; j++)
            if (same_or_both_null(siblings->rows[j]->event->alias, aliases[i]) &&
                is_comparable(siblings->own->event, siblings->rows[j]->event))
                found = siblings->rows[j];
        if (!found)
            return -1;
        values[i] = found->value.mean;
        own = found == siblings->own ? i : own;
    }
    return own;
}

static struct metric topdown_metric(const struct siblings *siblings)
{
    if (!siblings->own->event->alias)
        return (struct metric){0};
    double slots[KINDS];
    int kind = gather(siblings, direct_events, slots);
    if (kind < 0) {
        double counted[COUNT_OF(indirect_events)];
        kind = gather(siblings, indirect_events, counted);
        if (kind < 0 || kind >= KINDS)
            return (struct metric){0};
        slots[0] = counted[RETIRED];
        slots[1] = MAX(counted[ISSUED] - counted[RETIRED] + counted[RECOVERY_BUBBLES], 0);
        slots[2] = counted[FETCH_BUBBLES];
        slots[3] = MAX(counted[TOTAL] - slots[0] - slots[1] - slots[2], 0);
    }
    return percentage(kind_units[kind], 1, slots[kind], slots[0] + slots[1] + slots[2] + slots[3]);
}

static bool has_aliases(const struct pmu *pmu, const struct host *host, const char *const *aliases)
{
    struct arena scratch = {0};
    struct pmu_alias alias;
    while (*aliases && pmu_find_alias(pmu, host, *aliases, &scratch, &alias))
        aliases++;
    arena_free(&scratch);
    return !*aliases;
}

char *topdown_events(const struct host *host)
{
    struct pmus pmus;
    pmus_read(&pmus, host);
    struct output text = output_to_memory();
    vec_for_each (pmu, &pmus.all) {
        const char *const *aliases =
            has_aliases(pmu, host, direct_events) ? direct_events : indirect_events;
        if (!pmu->is_core || !has_aliases(pmu, host, aliases))
            continue;
        put_text(&text, text.buffer.count ? ",{" : "{");
        /* If the PMU has a slots counter, the kernel requires it to lead the group. */
        if (has_aliases(pmu, host, (const char *const[]){"slots", NULL}))
            put_format(&text, "%s/slots/,", pmu->name);
        for (; *aliases; aliases++)
            put_format(&text, "%s/%s/%c", pmu->name, *aliases, aliases[1] ? ',' : '}');
    }
    pmus_free(&pmus);
    return text.buffer.count ? (char *)output_text(&text) : NULL;
}

static double clock_seconds(const struct count_row *clock)
{
    return clock->value.mean / clock->event->scale / 1e9;
}

static struct metric metric_of(const struct siblings *siblings, double elapsed_seconds)
{
    const struct count_row *own = siblings->own;
    if (own->event->unsupported)
        return (struct metric){0};
    struct metric metric = topdown_metric(siblings);
    if (!metric.unit)
        metric = generic_metric(siblings);
    if (!metric.unit && event_is_clock(own->event))
        metric = ratio("CPUs utilized", 3, clock_seconds(own), elapsed_seconds);
    if (metric.unit || !siblings->clock || own->event->tool || *own->event->unit)
        return metric;

    double seconds = clock_seconds(siblings->clock);
    if (event_is(own->event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
        return ratio("GHz", 3, own->value.mean / 1e9, seconds);
    metric = ratio("/sec", 3, own->value.mean, seconds);
    metric.is_rate = true;
    return metric;
}

void derive_metrics(struct count_row *const *rows, size_t count, double elapsed_seconds)
{
    VEC(const struct count_row *) clocks = {0};
    for (size_t i = 0; i < count; i++)
        if (event_is_clock(rows[i]->event))
            vec_push(&clocks, rows[i]);

    for (size_t i = 0; i < count; i++) {
        struct siblings siblings = {.rows = rows, .count = count, .own = rows[i]};
        vec_for_each (clock, &clocks)
            if (!siblings.clock &&
                same_or_both_null((*clock)->event->cgroup, rows[i]->event->cgroup))
                siblings.clock = *clock;
        rows[i]->metric = metric_of(&siblings, elapsed_seconds);
        rows[i]->metric.known &= row_is_counted(rows[i]);
    }
    vec_free(&clocks);
}
