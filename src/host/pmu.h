/* The performance monitoring units that sysfs describes: their numbers, terms and named events. */
#pragma once

#include "host/cpus.h"

struct pmu {
    const char *name;
    uint32_t type;
    bool is_core;  /* counts the generic hardware events; a hybrid processor has several */
    bool cpu_wide; /* counts for a part of the machine, such as a socket, and never for a thread */
    cpu_set cpus;  /* where to open it; empty for anywhere */
};

struct pmus {
    VEC(struct pmu) all; /* sorted by name */
    size_t core_count;
    struct listing listing;
};

/* A machine without sysfs has none. */
void pmus_read(struct pmus *pmus, const struct host *host);
/* Only the names and types, in a third of the time. */
void pmus_read_types(struct pmus *pmus, const struct host *host);
void pmus_free(struct pmus *pmus);
/* A quick check. If it returns false, there is at most one kind of core. */
bool pmus_may_be_hybrid(const struct host *host);

/* Whether `pattern` names it. A family's name, "imc", stands for uncore_imc_0, uncore_imc_1… */
bool pmu_matches(const struct pmu *pmu, const char *pattern);

/* Where a term's value goes: its bits are spread over the set bits of `mask`, lowest first. */
struct pmu_field {
    unsigned word; /* 0 for config, 1 for config1… */
    uint64_t mask;
};

bool pmu_find_field(const struct pmu *pmu, const struct host *host, const char *term,
                    struct pmu_field *field);
void pmu_list_fields(const struct pmu *pmu, const struct host *host, struct listing *terms);

struct pmu_alias {
    const char *name;
    const char *terms; /* "event=0x3c,umask=1"; a value of "?" is left to the user */
    const char *unit;
    double scale;
    bool is_level; /* reads as a present level, not as a running total */
};

/* Case does not matter. The strings go into `arena`. */
bool pmu_find_alias(const struct pmu *pmu, const struct host *host, const char *name,
                    struct arena *arena, struct pmu_alias *alias);
void pmu_list_aliases(const struct pmu *pmu, const struct host *host, struct listing *names);
