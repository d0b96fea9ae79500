#include "events/catalog.h"

#include "events/descriptors.h"
#include "events/names.h"
#include "events/parse.h"
#include "events/vendor.h"
#include "host/pmu.h"
#include "host/tracefs.h"

#include <errno.h>

static enum event_family family_of(const struct generic_event *generic)
{
    if (generic->type == PERF_TYPE_SOFTWARE)
        return generic->tool ? FAMILY_TOOL : FAMILY_SOFTWARE;
    return generic->type == PERF_TYPE_HARDWARE ? FAMILY_HARDWARE : FAMILY_CACHE;
}

static void add_generic(struct catalog *catalog, enum event_family family)
{
    generic_event_vec generics = generic_events(&catalog->arena);
    vec_for_each (generic, &generics)
        if (family_of(generic) == family)
            vec_push(&catalog->entries,
                     (struct catalog_entry){family, generic->name, generic->alias});
    vec_free(&generics);
}

static void add_aliases(struct catalog *catalog, const struct pmu *pmu, const struct host *host)
{
    struct arena *arena = &catalog->arena;
    struct listing names;
    pmu_list_aliases(pmu, host, &names);
    vec_for_each (name, &names.names) {
        struct pmu_alias alias;
        if (pmu_find_alias(pmu, host, *name, arena, &alias))
            vec_push(&catalog->entries,
                     (struct catalog_entry){
                         .family = FAMILY_PMU,
                         .name = arena_printf(arena, "%s/%s/", pmu->name, *name),
                         .pmu = arena_strdup(arena, pmu->name),
                         .encoding = arena_printf(arena, "%s/%s/", pmu->name, alias.terms),
                         .unit = *alias.unit ? alias.unit : NULL,
                         .scale = alias.scale,
                     });
    }
    listing_free(&names);
}

static void add_vendor_event(void *context, const char *name, const char *description)
{
    struct catalog *catalog = context;
    vec_push(&catalog->entries,
             (struct catalog_entry){FAMILY_VENDOR, arena_strdup(&catalog->arena, name),
                                    .description = arena_strdup(&catalog->arena, description)});
}

static bool add_tracepoints(struct catalog *catalog, const struct host *host, struct error *error)
{
    struct tracefs tracefs;
    if (!tracefs_find_or_mount(&tracefs, host, error))
        return false;
    struct listing all;
    tracefs_list(&tracefs, "*", "*", &all);
    vec_for_each (name, &all.names)
        vec_push(&catalog->entries,
                 (struct catalog_entry){FAMILY_TRACEPOINT, arena_strdup(&catalog->arena, *name)});
    listing_free(&all);
    return true;
}

bool catalog_add_family(struct catalog *catalog, enum event_family family, const struct host *host,
                        struct error *error)
{
    if (family == FAMILY_TRACEPOINT)
        return add_tracepoints(catalog, host, error);
    if (family != FAMILY_PMU && family != FAMILY_VENDOR) {
        add_generic(catalog, family);
        return true;
    }
    struct pmus pmus;
    pmus_read(&pmus, host);
    if (family == FAMILY_PMU) {
        vec_for_each (pmu, &pmus.all)
            add_aliases(catalog, pmu, host);
    } else if (pmus.core_count) {
        vendor_list(add_vendor_event, catalog);
    }
    pmus_free(&pmus);
    return true;
}

void catalog_free(struct catalog *catalog)
{
    vec_free(&catalog->entries);
    arena_free(&catalog->arena);
}

enum availability event_availability(const char *name, const struct host *host,
                                     struct error *why_not)
{
    struct event_list events = {0};
    struct descriptors set = {.events = &events, .options = {.host = host}};
    enum availability best = UNAVAILABLE;
    if (events_parse(&events, name, host, why_not) && descriptors_open_thread(&set, 0, why_not) &&
        descriptors_open_cpus(&set, &(cpu_set){0}, why_not)) {
        vec_for_each (event, &events.all) {
            if (event->unsupported)
                *why_not = *event->unsupported_because;
            else
                best = MAX(best, event->user_only ? USER_SPACE_ONLY : AVAILABLE);
        }
    } else if (why_not->code == EACCES || why_not->code == EPERM) {
        best = NEEDS_PRIVILEGES;
    }
    descriptors_close(&set);
    event_list_free(&events);
    return best;
}
