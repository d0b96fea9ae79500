#include "record/drain/thread_spec.h"

#include "base/map.h"
#include "base/text.h"
#include "host/topology.h"

enum unit { UNIT_CPU, UNIT_CORE, UNIT_PACKAGE, UNIT_NODE, UNIT_COUNT };

static bool count_units(enum unit unit, const struct host *host, size_t *count, struct error *error)
{
    cpu_set online = {0};
    struct topology topology = {0};
    struct map seen = {0};
    bool ok = cpus_online(&online, host, error);
    topology_read(&topology, host);
    vec_for_each (cpu, &online) {
        struct cpu_location at = topology_locate(&topology, *cpu);
        const uint64_t ids[] = {[UNIT_CPU] = (uint64_t)*cpu,
                                [UNIT_CORE] = key_pair(at.socket << 16 | at.die, at.core),
                                [UNIT_PACKAGE] = at.socket,
                                [UNIT_NODE] = at.node};
        map_put_number(&seen, ids[unit], 1);
    }
    *count = seen.count;
    map_free(&seen);
    vec_free(&topology.by_cpu);
    vec_free(&online);
    return ok;
}

static bool is_cpu_list(const char *text)
{
    cpu_set cpus = {0};
    bool valid = cpus_parse(&cpus, text, &(struct error){0}) && cpus.count;
    vec_free(&cpus);
    return valid;
}

/* Returns 0 if an item is not CPUS/CPUS. */
static size_t count_items(const char *spec)
{
    char *copy = xstrdup(spec);
    size_t count = 0;
    bool valid = true;
    for (char *rest = copy, *item; valid && (item = next_item(&rest, ":")); count++) {
        const char *watched = strsep(&item, "/");
        valid = item && is_cpu_list(watched) && is_cpu_list(item);
    }
    free(copy);
    return valid ? count : 0;
}

bool thread_spec_count(const char *spec, const struct host *host, size_t *count,
                       struct error *error)
{
    static const char *const names[UNIT_COUNT] = {"cpu", "core", "package", "numa"};
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++)
        if (text_equal(spec, names[unit]))
            return count_units(unit, host, count, error);
    *count = count_items(spec);
    return *count ||
           fail(error, "'%s' is none of cpu, core, package, numa and CPUS/CPUS:...", spec);
}
