#include "events/names.h"

#include "base/text.h"

#define HARDWARE(suffix) PERF_COUNT_HW_##suffix, PERF_TYPE_HARDWARE
#define SOFTWARE(suffix) PERF_COUNT_SW_##suffix, PERF_TYPE_SOFTWARE

static const struct generic_event named_events[] = {
    {"cpu-cycles", "cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS)},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES)},
    {"branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES)},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK)},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ)},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS)},
    {"dummy", NULL, SOFTWARE(DUMMY)},
    {"bpf-output", NULL, SOFTWARE(BPF_OUTPUT)},
    {"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES)},
    {"duration_time", NULL, SOFTWARE(DUMMY), TOOL_DURATION},
    {"user_time", NULL, SOFTWARE(DUMMY), TOOL_USER_TIME},
    {"system_time", NULL, SOFTWARE(DUMMY), TOOL_SYSTEM_TIME},
};

/* A cache event is CACHE[-OPERATION][-RESULT]. These tables are in the kernel's order, with the
 * usual spelling first. */
typedef const char *const spellings[7];

static spellings caches[] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC", "L2"},
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "branches", "bpu", "btb", "bpc"},
    {"node"},
};
static spellings operations[] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};
static spellings results[] = {
    {"refs", "Reference", "ops", "access"},
    {"misses", "miss"},
};

static bool is_possible(int cache, int operation)
{
    if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
        return operation == PERF_COUNT_HW_CACHE_OP_READ;
    return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static struct generic_event cache_event(const char *name, int cache, int operation, int result)
{
    uint64_t config = (uint64_t)(cache | operation << 8 | result << 16);
    return (struct generic_event){
        .name = name, .alias = NULL, .config = config, .type = PERF_TYPE_HW_CACHE};
}

/* Returns the row that spells the next part of `*name`, and moves past that part; or -1. */
static int take_part(const char **name, spellings *table, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        for (const char *const *word = table[row]; *word; word++) {
            if (!starts_with(*name, *word))
                continue;
            const char *rest = *name + strlen(*word);
            if (!*rest || (*rest == '-' && rest[1])) {
                *name = rest + (*rest == '-');
                return (int)row;
            }
        }
    }
    return -1;
}

static bool find_cache_event(const char *name, struct generic_event *found)
{
    int cache = take_part(&name, caches, COUNT_OF(caches));
    int operation = take_part(&name, operations, COUNT_OF(operations));
    int result = take_part(&name, results, COUNT_OF(results));
    if (operation < 0)
        operation = take_part(&name, operations, COUNT_OF(operations));
    if (cache < 0 || *name || !is_possible(cache, MAX(operation, 0)))
        return false;
    *found = cache_event(NULL, cache, MAX(operation, 0), MAX(result, 0));
    return true;
}

bool generic_event_find(const char *name, struct generic_event *found)
{
    for (size_t i = 0; i < COUNT_OF(named_events); i++) {
        *found = named_events[i];
        if (text_equal(name, found->name) || (found->alias && text_equal(name, found->alias)))
            return true;
    }
    return find_cache_event(name, found);
}

generic_event_vec generic_events(struct arena *arena)
{
    generic_event_vec all = {0};
    vec_append(&all, named_events, COUNT_OF(named_events));
    for (int cache = 0; cache < (int)COUNT_OF(caches); cache++) {
        for (int operation = 0; operation < (int)COUNT_OF(operations); operation++) {
            if (!is_possible(cache, operation))
                continue;
            const char *const *verb = operations[operation];
            const char *accesses = arena_printf(arena, "%s-%s", caches[cache][0], verb[1]);
            const char *misses = arena_printf(arena, "%s-%s-misses", caches[cache][0], verb[0]);
            vec_push(&all, cache_event(accesses, cache, operation, 0));
            vec_push(&all, cache_event(misses, cache, operation, 1));
        }
    }
    return all;
}
