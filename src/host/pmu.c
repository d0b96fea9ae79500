#include "host/pmu.h"

#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#define DEVICES "/sys/bus/event_source/devices"

static bool read_cpus(struct pmu *pmu, const struct host *host, const char *file)
{
    char *text = host_read_line(host, DEVICES "/%s/%s", pmu->name, file);
    struct error ignored;
    bool found = text && cpus_parse(&pmu->cpus, text, &ignored);
    free(text);
    return found;
}

void pmus_read_types(struct pmus *pmus, const struct host *host)
{
    *pmus = (struct pmus){0};
    host_list(host, &pmus->listing, DEVICES);
    vec_for_each (name, &pmus->listing.names) {
        int64_t type = host_read_number(host, -1, DEVICES "/%s/type", *name);
        if (type >= 0)
            vec_push(&pmus->all, (struct pmu){.name = *name, .type = (uint32_t)type});
    }
}

void pmus_read(struct pmus *pmus, const struct host *host)
{
    pmus_read_types(pmus, host);
    vec_for_each (pmu, &pmus->all) {
        bool has_cpus = read_cpus(pmu, host, "cpus");
        pmu->cpu_wide = !has_cpus && read_cpus(pmu, host, "cpumask");
        /* Arm's SPE has a CPU mask, but unlike an uncore PMU it follows threads. */
        pmu->cpu_wide &= !starts_with(pmu->name, "arm_spe");
        /* A kind of core whose CPUs are all offline counts nothing. */
        pmu->is_core = has_cpus ? pmu->cpus.count > 0 : text_equal(pmu->name, "cpu");
        pmus->core_count += pmu->is_core;
    }
}

static bool may_be_core(const char *name)
{
    static const char *const others[] = {"software", "tracepoint", "breakpoint",
                                         "kprobe",   "uprobe",     "msr"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_equal(name, others[i]))
            return false;
    return !starts_with(name, "uncore_");
}

bool pmus_may_be_hybrid(const struct host *host)
{
    struct listing pmus;
    bool has_cpus = false;
    host_list(host, &pmus, DEVICES);
    vec_for_each (name, &pmus.names)
        has_cpus = has_cpus || (may_be_core(*name) && host_exists(host, DEVICES "/%s/cpus", *name));
    listing_free(&pmus);
    return has_cpus;
}

void pmus_free(struct pmus *pmus)
{
    vec_for_each (pmu, &pmus->all)
        vec_free(&pmu->cpus);
    vec_free(&pmus->all);
    listing_free(&pmus->listing);
}

static bool is_in_family(const char *name, const char *family)
{
    if (!starts_with(name, family))
        return false;
    const char *number = name + strlen(family);
    if (*number == '_')
        return number[1] && !number[1 + strspn(number + 1, "0123456789abcdef")];
    return *family && !isdigit((unsigned char)number[-1]) && !number[strspn(number, "0123456789")];
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
    const char *brief = pmu->name + (starts_with(pmu->name, "uncore_") ? strlen("uncore_") : 0);
    return fnmatch(pattern, pmu->name, 0) == 0 || fnmatch(pattern, brief, 0) == 0 ||
           is_in_family(pmu->name, pattern) || is_in_family(brief, pattern);
}

/* "config1:0-7,32-35" */
static bool parse_field(char *text, struct pmu_field *field)
{
    const char *word = strsep(&text, ":");
    uint64_t index = 0;
    if (!text || !starts_with(word, "config") || (word[6] && !parse_u64(word + 6, &index)))
        return false;
    *field = (struct pmu_field){.word = (unsigned)index};
    for (char *range; (range = next_item(&text, ","));) {
        const char *first_text = strsep(&range, "-");
        uint64_t first;
        uint64_t last;
        if (!parse_u64(first_text, &first) || !parse_u64(range ? range : first_text, &last) ||
            last > 63)
            return false;
        for (; first <= last; first++)
            field->mask |= BIT(first);
    }
    return field->mask != 0;
}

bool pmu_find_field(const struct pmu *pmu, const struct host *host, const char *term,
                    struct pmu_field *field)
{
    char *text = host_read_line(host, DEVICES "/%s/format/%s", pmu->name, term);
    bool found = text && parse_field(text, field);
    free(text);
    return found;
}

void pmu_list_fields(const struct pmu *pmu, const struct host *host, struct listing *terms)
{
    host_list(host, terms, DEVICES "/%s/format", pmu->name);
}

void pmu_list_aliases(const struct pmu *pmu, const struct host *host, struct listing *names)
{
    host_list(host, names, DEVICES "/%s/events", pmu->name);
    size_t kept = 0;
    vec_for_each (name, &names->names)
        if (!ends_with(*name, ".scale") && !ends_with(*name, ".unit") &&
            !ends_with(*name, ".snapshot") && !ends_with(*name, ".per-pkg"))
            names->names.items[kept++] = *name;
    names->names.count = kept;
}

static const char *read_alias_file(const struct pmu *pmu, const struct host *host, const char *name,
                                   const char *suffix, struct arena *arena)
{
    char *text = host_read_line(host, DEVICES "/%s/events/%s%s", pmu->name, name, suffix);
    const char *copy = arena_strdup(arena, text ? text : "");
    free(text);
    return copy;
}

bool pmu_find_alias(const struct pmu *pmu, const struct host *host, const char *name,
                    struct arena *arena, struct pmu_alias *alias)
{
    struct listing aliases;
    pmu_list_aliases(pmu, host, &aliases);
    const char *file = NULL;
    vec_for_each (candidate, &aliases.names)
        if (strcasecmp(*candidate, name) == 0)
            file = *candidate;
    if (file) {
        double scale = strtod(read_alias_file(pmu, host, file, ".scale", arena), NULL);
        *alias = (struct pmu_alias){
            .name = arena_strdup(arena, file),
            .terms = read_alias_file(pmu, host, file, "", arena),
            .unit = read_alias_file(pmu, host, file, ".unit", arena),
            .scale = scale > 0 ? scale : 1,
            .is_level = *read_alias_file(pmu, host, file, ".snapshot", arena) == '1',
        };
    }
    listing_free(&aliases);
    return file != NULL;
}
