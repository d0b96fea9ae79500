#include "events/resolve.h"

#include "base/text.h"
#include "events/terms.h"
#include "events/vendor.h"
#include "host/tracefs.h"

#include <errno.h>

enum lookup { NOT_FOUND, FOUND, WRONG /* the name is known, but the error is set */ };

static enum lookup found_if(bool valid)
{
    return valid ? FOUND : WRONG;
}

static struct event *add(struct parser *parser, const char *name, const struct pmu *pmu,
                         uint32_t type, uint64_t config)
{
    struct arena *arena = &parser->list->arena;
    struct event *event = event_list_add(parser->list, name, type, config);
    if (pmu) {
        event->pmu = arena_strdup(arena, pmu->name);
        event->cpu_wide = pmu->cpu_wide;
        event->cpus.count = pmu->cpus.count;
        if (pmu->cpus.count)
            event->cpus.items = arena_copy(arena, pmu->cpus.items, pmu->cpus.count * sizeof(int));
    }
    return event;
}

/* A bare name needs its PMU where several kinds of core have it: cpu_atom/cycles/u. */
static const char *name_on(struct parser *parser, const struct written_event *written,
                           const struct pmu *pmu)
{
    if (!pmu->is_core || !parser_is_hybrid(parser))
        return written->text;
    return arena_printf(&parser->scratch, "%s/%s/%s", pmu->name, written->name, written->modifiers);
}

static enum lookup add_on_each_core(struct parser *parser, const struct written_event *written,
                                    uint32_t type, uint64_t config)
{
    if (!parser_is_hybrid(parser))
        return found_if(terms_apply(parser, written, NULL, NULL,
                                    add(parser, written->text, NULL, type, config)));
    vec_for_each (pmu, &parser_pmus(parser)->all) {
        if (!pmu->is_core)
            continue;
        struct event *event = add(parser, name_on(parser, written, pmu), pmu, type, config);
        if (type == PERF_TYPE_RAW)
            event->attr.type = pmu->type;
        else
            event->attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
        if (!terms_apply(parser, written, NULL, NULL, event))
            return WRONG;
    }
    return FOUND;
}

static enum lookup find_breakpoint(struct parser *parser, const struct written_event *written)
{
    if (written->breakpoint.type != PERF_TYPE_BREAKPOINT)
        return NOT_FOUND;
    struct event *event = add(parser, written->text, NULL, PERF_TYPE_BREAKPOINT, 0);
    event->attr.bp_type = written->breakpoint.bp_type;
    event->attr.bp_addr = written->breakpoint.bp_addr;
    event->attr.bp_len = written->breakpoint.bp_len;
    event->attr.sample_period = 1;
    return found_if(terms_apply(parser, written, NULL, NULL, event));
}

static enum lookup find_generic(struct parser *parser, const struct written_event *written)
{
    struct generic_event generic;
    if (!generic_event_find(written->name, &generic))
        return NOT_FOUND;
    if (generic.type != PERF_TYPE_SOFTWARE)
        return add_on_each_core(parser, written, generic.type, generic.config);

    struct event *event = add(parser, written->text, NULL, generic.type, generic.config);
    event->tool = generic.tool;
    if (event->tool) {
        event->unit = "ns";
    } else if (event_is_clock(event)) {
        event->unit = "msec";
        event->scale = 1e-6;
    }
    return found_if(terms_apply(parser, written, NULL, NULL, event));
}

static enum lookup find_raw(struct parser *parser, const struct written_event *written)
{
    uint64_t code;
    if (written->name[0] != 'r' ||
        !parse_u64(arena_printf(&parser->scratch, "0x%s", written->name + 1), &code))
        return NOT_FOUND;
    return add_on_each_core(parser, written, PERF_TYPE_RAW, code);
}

/* In a family of PMUs, only those that understand the terms get the event. */
static enum lookup find_pmu(struct parser *parser, const struct written_event *written)
{
    if (!written->has_terms)
        return NOT_FOUND;
    enum lookup result = NOT_FOUND;
    vec_for_each (pmu, &parser_pmus(parser)->all) {
        if (!pmu_matches(pmu, written->name))
            continue;
        if (terms_apply(parser, written, pmu, NULL,
                        add(parser, written->text, pmu, pmu->type, 0))) {
            result = FOUND;
        } else {
            parser->list->all.count--;
            result = result == FOUND ? FOUND : WRONG;
        }
    }
    return result;
}

static enum lookup find_alias(struct parser *parser, const struct written_event *written)
{
    enum lookup result = NOT_FOUND;
    struct pmu_alias alias;
    if (strchr(written->name, ':'))
        return NOT_FOUND;
    vec_for_each (pmu, &parser_pmus(parser)->all) {
        if (!pmu_find_alias(pmu, parser->host, written->name, &parser->scratch, &alias))
            continue;
        struct event *event = add(parser, name_on(parser, written, pmu), pmu, pmu->type, 0);
        if (!terms_apply(parser, written, pmu, written->name, event))
            return WRONG;
        result = FOUND;
    }
    return result;
}

static enum lookup find_vendor(struct parser *parser, const struct written_event *written)
{
    struct vendor_encoding encoding;
    if (!vendor_encode(written->name, &encoding))
        return NOT_FOUND;
    const struct pmu *owner = NULL;
    vec_for_each (pmu, &parser_pmus(parser)->all)
        if (pmu->type == encoding.type)
            owner = pmu;
    struct event *event = add(parser, written->text, owner, encoding.type, encoding.config);
    event->attr.config1 = encoding.config1;
    event->attr.config2 = encoding.config2;
    return found_if(terms_apply(parser, written, owner, NULL, event));
}

static bool add_tracepoint(struct parser *parser, const struct written_event *written,
                           const struct tracefs *tracefs, const char *name)
{
    int64_t id = tracefs_id(tracefs, name);
    if (id < 0)
        return mistake(parser, written->place, "cannot read the id of %s in %s: %s", name,
                       tracefs->path, strerror(errno));
    const char *shown =
        arena_printf(&parser->scratch, "%s%s", name, written->text + strlen(written->name));
    struct event *event = add(parser, shown, NULL, PERF_TYPE_TRACEPOINT, (uint64_t)id);
    event->tracepoint = arena_strdup(&parser->list->arena, name);
    event->attr.sample_period = 1;
    return terms_apply(parser, written, NULL, NULL, event);
}

static void reject_tracepoint(struct parser *parser, const struct written_event *written,
                              const struct tracefs *tracefs)
{
    struct listing all;
    tracefs_list(tracefs, "*", "*", &all);
    struct suggestion suggestion = {.typed = written->name};
    vec_for_each (name, &all.names)
        suggestion_offer(&suggestion, *name);
    parser_complain(parser, written->place, suggestion.best, "no tracepoint matches '%s'",
                    written->name);
    listing_free(&all);
}

static enum lookup find_tracepoints(struct parser *parser, const struct written_event *written)
{
    char *events = arena_strdup(&parser->scratch, written->name);
    const char *systems = strsep(&events, ":");
    if (!events || strchr(events, ':'))
        return NOT_FOUND;

    struct tracefs tracefs;
    struct error cause;
    struct listing names = {0};
    bool readable = tracefs_find_or_mount(&tracefs, parser->host, &cause);
    if (readable)
        tracefs_list(&tracefs, systems, events, &names);
    enum lookup result = names.names.count ? FOUND : find_vendor(parser, written);
    for (size_t i = 0; result == FOUND && i < names.names.count; i++)
        result = found_if(add_tracepoint(parser, written, &tracefs, names.names.items[i]));
    listing_free(&names);
    if (result != NOT_FOUND)
        return result;

    if (readable) {
        reject_tracepoint(parser, written, &tracefs);
    } else {
        parser_complain(parser, written->place, NULL, "cannot look up the tracepoint '%s': %s",
                        written->name, cause.message);
        parser->error->code = cause.code;
    }
    return WRONG;
}

struct nearest {
    struct suggestion suggestion;
    struct arena *arena;
};

static void offer(void *context, const char *name, const char *description)
{
    struct nearest *nearest = context;
    suggestion_offer(&nearest->suggestion, name);
    if (nearest->suggestion.best == name)
        nearest->suggestion.best = arena_strdup(nearest->arena, name);
}

static bool reject_name(struct parser *parser, const struct written_event *written)
{
    struct nearest nearest = {.suggestion = {.typed = written->name}, .arena = &parser->scratch};
    generic_event_vec generics = generic_events(&parser->scratch);
    vec_for_each (generic, &generics) {
        offer(&nearest, generic->name, NULL);
        offer(&nearest, generic->alias ? generic->alias : generic->name, NULL);
    }
    vec_free(&generics);
    vec_for_each (pmu, &parser_pmus(parser)->all) {
        struct listing aliases;
        pmu_list_aliases(pmu, parser->host, &aliases);
        vec_for_each (name, &aliases.names)
            offer(&nearest, *name, NULL);
        listing_free(&aliases);
        if (written->has_terms)
            offer(&nearest, pmu->name, NULL);
    }
    vendor_list(offer, &nearest);

    const char *best = nearest.suggestion.best;
    const char *lack = best ? NULL : vendor_names_lack();
    const char *advice = lack ? "; vendors' names need " : "; 'uncork list' shows what it has";
    parser_complain(parser, written->place, best, "this machine has no event %s'%s'%s%s",
                    written->has_terms ? "or PMU " : "", written->name, best ? "" : advice,
                    lack ?: "");
    return false;
}

bool resolve_event(struct parser *parser, const struct written_event *written)
{
    static enum lookup (*const finders[])(struct parser *, const struct written_event *) = {
        find_breakpoint, find_generic,     find_pmu,    find_raw,
        find_alias,      find_tracepoints, find_vendor,
    };
    for (size_t i = 0; i < COUNT_OF(finders); i++) {
        enum lookup result = finders[i](parser, written);
        if (result != NOT_FOUND)
            return result == FOUND;
    }
    return reject_name(parser, written);
}
