/* The events that this machine has, and whether this user can open them. */
#pragma once

#include "events/event.h"

enum event_family {
    FAMILY_HARDWARE,
    FAMILY_SOFTWARE,
    FAMILY_TOOL,
    FAMILY_CACHE,
    FAMILY_PMU,
    FAMILY_VENDOR,
    FAMILY_TRACEPOINT,
    FAMILIES
};

enum availability {
    UNAVAILABLE,
    NEEDS_PRIVILEGES,
    USER_SPACE_ONLY,
    AVAILABLE,
};

struct catalog_entry {
    enum event_family family;
    const char *name;
    /* Each of these may be NULL. */
    const char *alias, *pmu, *encoding, *unit, *description;
    double scale;
};

struct catalog {
    VEC(struct catalog_entry) entries;
    struct arena arena;
};

/* Appends a family's names, unchecked. Only tracepoints can fail; tracefs is mounted for them. */
bool catalog_add_family(struct catalog *catalog, enum event_family family, const struct host *host,
                        struct error *error);
void catalog_free(struct catalog *catalog);

/* Finds out by opening it. `why_not` is set if it is unavailable or needs privileges. */
enum availability event_availability(const char *name, const struct host *host,
                                     struct error *why_not);
