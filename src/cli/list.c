#include "base/escape.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/pager.h"
#include "events/catalog.h"
#include "formats/json.h"

#include <fnmatch.h>
#include <unistd.h>

#define NAME_COLUMN 50

struct list_settings {
    bool json, names_only, no_descriptions, details;
    const char *output;
};

#define FIELD(member) offsetof(struct list_settings, member)
static const struct option list_options[] = {
    FLAG('j', "json", json, "print a JSON array"),
    FLAG(0, "raw-dump", names_only, "print only the names, on one line"),
    FLAG(0, "no-desc", no_descriptions, "leave out the descriptions of vendors' events"),
    FLAG(0, "details", details, "show how a PMU's events are encoded"),
    OPTION('o', "output", "FILE", output, parse_text_option, "print to a file"),
    ACCEPTED('d', NULL, VALUE_NONE),
    ACCEPTED('v', "long-desc", VALUE_NONE),
    {0},
};

static const struct {
    const char *label; /* as perf has it */
    const char *keyword, *other_keyword;
} families[FAMILIES] = {
    [FAMILY_HARDWARE] = {"Hardware event", "hw", "hardware"},
    [FAMILY_SOFTWARE] = {"Software event", "sw", "software"},
    [FAMILY_TOOL] = {"Tool event", "tool", "sw"},
    [FAMILY_CACHE] = {"Hardware cache event", "cache", "hwcache"},
    [FAMILY_PMU] = {"Kernel PMU event", "pmu", "pmu"},
    [FAMILY_VENDOR] = {"Vendor event", "vendor", "pfm"},
    [FAMILY_TRACEPOINT] = {"Tracepoint event", "tracepoint", "tracepoints"},
};

struct lister {
    struct list_settings settings;
    const struct host *host;
    char **patterns;
    struct output out;
    struct json json;
    size_t shown, withheld;
    struct error refusal; /* of one that was withheld */
};

static bool is_keyword_of(const char *pattern, enum event_family family)
{
    return text_equal(pattern, families[family].keyword) ||
           text_equal(pattern, families[family].other_keyword);
}

static bool is_keyword(const char *pattern)
{
    for (enum event_family family = 0; family < FAMILIES; family++)
        if (is_keyword_of(pattern, family))
            return true;
    return false;
}

/* A pattern without wildcards may stand anywhere in the name. */
static bool matches(const char *pattern, const char *name)
{
    return name && (strpbrk(pattern, "*?[") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
                                            : strcasestr(name, pattern) != NULL);
}

/* With no entry, says whether any of the family could be wanted. */
static bool is_wanted(const struct lister *lister, enum event_family family,
                      const struct catalog_entry *entry)
{
    for (char **pattern = lister->patterns; *pattern; pattern++)
        if (is_keyword(*pattern)
                ? is_keyword_of(*pattern, family)
                : !entry || matches(*pattern, entry->name) || matches(*pattern, entry->alias))
            return true;
    return !*lister->patterns;
}

static void put_json_pair(struct json *json, const char *key, const char *text)
{
    if (!text)
        return;
    json_break(json, "\t");
    json_string(json, key, text);
}

static void put_json(struct lister *lister, const struct catalog_entry *entry)
{
    struct json *json = &lister->json;
    char *scale = entry->unit ? xasprintf("%g%s", entry->scale, entry->unit) : NULL;
    json_break(json, "");
    json_object(json, NULL);
    put_json_pair(json, "Unit", entry->pmu);
    put_json_pair(json, "EventName", entry->name);
    put_json_pair(json, "EventAlias", entry->alias);
    put_json_pair(json, "ScaleUnit", scale);
    put_json_pair(json, "BriefDescription", entry->description);
    put_json_pair(json, "Encoding", entry->encoding);
    put_json_pair(json, "EventType", families[entry->family].label);
    json_break(json, "");
    json_end(json);
    free(scale);
}

static void put_remark(struct output *out, const char *text)
{
    put_text(out, "       [");
    put_escaped(out, text, ESCAPE_TERMINAL);
    put_text(out, "]\n");
}

static void put_line(struct lister *lister, const struct catalog_entry *entry)
{
    struct output *out = &lister->out;
    char *names = xasprintf("  %s%s%s", entry->name, entry->alias ? " OR " : "",
                            entry->alias ? entry->alias : "");
    put_name(out, names, -(NAME_COLUMN + 2));
    put_format(out, " [%s]\n", families[entry->family].label);
    if (entry->description && !lister->settings.no_descriptions)
        put_remark(out, entry->description);
    if (entry->encoding && lister->settings.details)
        put_remark(out, entry->encoding);
    free(names);
}

static void put_entry(struct lister *lister, const struct catalog_entry *entry)
{
    if (lister->settings.json) {
        put_json(lister, entry);
    } else if (lister->settings.names_only) {
        put_text(&lister->out, lister->shown ? " " : "");
        put_escaped(&lister->out, entry->name, ESCAPE_TERMINAL);
    } else {
        put_line(lister, entry);
    }
    lister->shown++;
}

static bool opens(struct lister *lister, const struct catalog_entry *entry)
{
    /* Closing a tracepoint takes 50 ms, and an event with a "?" opens only with a value for it. */
    if (entry->family == FAMILY_TRACEPOINT || (entry->encoding && strchr(entry->encoding, '?')))
        return true;
    struct error why_not;
    enum availability availability = event_availability(entry->name, lister->host, &why_not);
    if (availability == NEEDS_PRIVILEGES && !lister->withheld++)
        lister->refusal = why_not;
    return availability >= USER_SPACE_ONLY;
}

static void list_family(struct lister *lister, enum event_family family)
{
    struct catalog catalog = {0};
    struct error error;
    if (!catalog_add_family(&catalog, family, lister->host, &error))
        say("tracepoints are left out: %s", error.message);
    vec_for_each (entry, &catalog.entries)
        if (is_wanted(lister, family, entry) && opens(lister, entry))
            put_entry(lister, entry);
    catalog_free(&catalog);
}

static void put_forms(struct lister *lister)
{
    struct error ignored;
    if (event_availability("cycles", lister->host, &ignored) >= USER_SPACE_ONLY)
        put_format(&lister->out, "  %-*s [Raw event descriptor]\n", NAME_COLUMN, "rNNN");
    if (event_availability("mem:0x1000:w", lister->host, &ignored) >= USER_SPACE_ONLY)
        put_format(&lister->out, "  %-*s [Hardware breakpoint]\n", NAME_COLUMN,
                   "mem:<addr>[/len][:access]");
}

static int run_list(struct invocation *invocation)
{
    struct lister lister = {.host = &invocation->host, .patterns = invocation->arguments};
    const struct list_settings *settings = &lister.settings;
    struct error error;
    int status;
    if (!command_parse(invocation, &lister.settings, &status))
        return status;
    if (!output_open(&lister.out, settings->output, false, &error))
        return report_failure(&error, STATUS_FAILURE);

    pager_attach(&lister.out);
    lister.json = json_to(&lister.out, JSON_SPACED);
    if (settings->json)
        json_array(&lister.json, NULL);
    for (enum event_family family = 0; family < FAMILIES; family++)
        if (is_wanted(&lister, family, NULL))
            list_family(&lister, family);
    if (settings->json) {
        /* perf's empty list has a blank line in it. */
        put_repeated(&lister.out, '\n', !lister.shown);
        json_break(&lister.json, "");
        json_end(&lister.json);
    } else if (settings->names_only) {
        put_char(&lister.out, '\n');
    } else if (!*lister.patterns) {
        put_forms(&lister);
    }

    status = finish_output(&lister.out, STATUS_OK);
    if (lister.withheld)
        say("events that need privileges are left out (%zu); %s", lister.withheld,
            lister.refusal.message);
    else if (!lister.shown)
        say("no event that opens here matches; 'uncork doctor' tells what this machine has");
    return status;
}

const struct command list_command = {
    .name = "list",
    .summary = "List the events that open on this machine",
    .usage = "[OPTIONS] [hw | sw | tool | cache | pmu | vendor | tracepoint | PATTERN]...",
    .example = "uncork list 'sched:*'",
    .syntax = {(const struct option_group[]){{"Options", list_options}, {0}},
               " --debug --deprecated --unit --cputype "},
    .run = run_list,
};
