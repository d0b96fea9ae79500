/*  list       = item {"," item}
 *  item       = event | [NAME] "{" event {"," event} "}" [":" MODIFIERS]
 *  event      = (breakpoint | NAME) ["/" [term {"," term}] "/"] [[":"] MODIFIERS]
 *  breakpoint = "mem:" ADDRESS ["/" LENGTH] [":" ACCESS]
 *  term       = KEY ["=" (WORD | "'" TEXT "'")]
 */
#include "events/parse.h"

#include "base/text.h"
#include "events/modifiers.h"
#include "events/resolve.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>

#define ENDS_EVENT ",{}" SPACE

static void skip_space(struct parser *parser)
{
    parser->next += strspn(parser->next, SPACE);
}

static bool take(struct parser *parser, char character)
{
    bool present = *parser->next == character;
    parser->next += present;
    return present;
}

static bool take_after_space(struct parser *parser, char character)
{
    skip_space(parser);
    return take(parser, character);
}

static char *take_until(struct parser *parser, const char *ends)
{
    size_t length = strcspn(parser->next, ends);
    parser->next += length;
    return arena_strndup(&parser->scratch, parser->next - length, length);
}

static bool parse_term(struct parser *parser, struct term *term)
{
    skip_space(parser);
    *term = (struct term){.place = parser->next};
    term->key = take_until(parser, "=/" ENDS_EVENT);
    if (!*term->key)
        return mistake(parser, parser->next, "expected a term, such as period=1000");
    if (!take_after_space(parser, '='))
        return true;
    bool quoted = take_after_space(parser, '\'');
    term->value = take_until(parser, quoted ? "'" : "/" ENDS_EVENT);
    return !quoted || take(parser, '\'') || mistake(parser, parser->next, "expected a closing '");
}

static bool parse_terms(struct parser *parser, struct written_event *written)
{
    written->has_terms = take(parser, '/');
    if (!written->has_terms || take(parser, '/'))
        return true;
    do {
        if (!parse_term(parser, vec_extend(&written->terms, 1)))
            return false;
    } while (take_after_space(parser, ','));
    return take(parser, '/') || mistake(parser, parser->next, "expected ',' or a closing '/'");
}

static bool parse_access(struct parser *parser, struct perf_event_attr *attr)
{
    for (; *parser->next && strchr("rwx", *parser->next); parser->next++) {
        unsigned kind = *parser->next == 'r'   ? HW_BREAKPOINT_R
                        : *parser->next == 'w' ? HW_BREAKPOINT_W
                                               : HW_BREAKPOINT_X;
        if (attr->bp_type & kind)
            return mistake(parser, parser->next, "'%c' is there twice", *parser->next);
        attr->bp_type |= kind;
        if (attr->bp_type > HW_BREAKPOINT_X)
            return mistake(parser, parser->next, "a breakpoint is on data, r or w, or on code, x");
    }
    return true;
}

static bool parse_breakpoint(struct parser *parser, struct perf_event_attr *attr)
{
    const char *place = parser->next += strlen("mem:");
    uint64_t address;
    if (!parse_u64(take_until(parser, ":/" ENDS_EVENT), &address))
        return mistake(parser, place, "expected an address, such as 0x404028");

    uint64_t length = 0;
    if (parser->next[0] == '/' && isdigit((unsigned char)parser->next[1])) {
        place = ++parser->next;
        if (!parse_u64(take_until(parser, ":/" ENDS_EVENT), &length) || !length)
            return mistake(parser, place, "expected a length in bytes, such as 1, 2, 4 or 8");
    }
    if (parser->next[0] == ':' && parser->next[1] && strchr("rwx", parser->next[1])) {
        parser->next++;
        if (!parse_access(parser, attr))
            return false;
    }
#ifdef __aarch64__
    const uint64_t instruction_length = 4;
#else
    const uint64_t instruction_length = sizeof(long);
#endif
    attr->type = PERF_TYPE_BREAKPOINT;
    attr->bp_addr = address;
    attr->bp_len = length ? length : attr->bp_type == HW_BREAKPOINT_X ? instruction_length : 4;
    attr->bp_type = attr->bp_type ? attr->bp_type : HW_BREAKPOINT_RW;
    return true;
}

/* The names of tracepoints and vendor events contain colons too. A colon ends the name only if what
 * follows looks like modifiers, or if the name is already complete. */
static bool parse_name(struct parser *parser)
{
    const char *start = parser->next;
    char *name = take_until(parser, "/" ENDS_EVENT);
    char *first = strchr(name, ':');
    char *last = strrchr(name, ':');
    if (first) {
        struct generic_event generic;
        *first = '\0';
        if (generic_event_find(name, &generic))
            parser->next = start + (first - name);
        else if (*parser->next != '/' && are_modifiers(last + 1))
            parser->next = start + (last - name);
    }
    return parser->next > start || mistake(parser, start, "expected an event's name");
}

static bool parse_modifiers(struct parser *parser, struct modifiers *modifiers, const char **text)
{
    take(parser, ':');
    const char *place = parser->next;
    *text = take_until(parser, ENDS_EVENT);
    return modifiers_parse(parser, place, strlen(*text), modifiers);
}

static bool read_event(struct parser *parser, struct written_event *written,
                       struct modifiers *modifiers)
{
    skip_space(parser);
    const char *start = written->place = parser->next;
    if (!(starts_with(start, "mem:") ? parse_breakpoint(parser, &written->breakpoint)
                                     : parse_name(parser)))
        return false;
    written->name = arena_strndup(&parser->scratch, start, (size_t)(parser->next - start));
    if (!parse_terms(parser, written) || !parse_modifiers(parser, modifiers, &written->modifiers))
        return false;
    written->text = arena_strndup(&parser->scratch, start, (size_t)(parser->next - start));
    return true;
}

static bool parse_event(struct parser *parser)
{
    struct event_list *list = parser->list;
    size_t first = list->all.count;
    size_t origin = list->origins;
    struct written_event written = {0};
    struct modifiers modifiers;
    bool valid = read_event(parser, &written, &modifiers) && resolve_event(parser, &written);
    vec_free(&written.terms);
    if (!valid)
        return false;
    for (struct event *event = &list->all.items[first]; event <= &vec_last(&list->all); event++) {
        modifiers_apply(modifiers, event);
        event->origin = event->pmu ? origin : event->origin;
        list->origins = event->origin + 1;
    }
    return list->all.count <= EVENT_LIMIT ||
           mistake(parser, written.place, "this makes more than %d events", EVENT_LIMIT);
}

/* If a member counts only on certain CPUs, or only CPU-wide, so does the whole group. */
static void place_with_tied_member(struct event_list *list, size_t leader)
{
    const struct event *tied = &vec_last(&list->all);
    while (!tied->cpus.count && tied > &list->all.items[leader])
        tied--;
    for (size_t i = leader; i < list->all.count; i++) {
        list->all.items[i].cpus = tied->cpus;
        list->all.items[i].cpu_wide = tied->cpu_wide;
    }
}

/* The kernel keeps a group on one PMU, so {cycles,instructions} is a group for each kind of core.
 * Members that any group can hold stay with the first. */
static void form_groups(struct event_list *list, size_t first, const char *name)
{
    size_t count = list->all.count - first;
    struct event *members = xmemdup(&list->all.items[first], count * sizeof *members);
    list->all.count = first;
    for (size_t left = count; left;) {
        size_t leader = list->all.count;
        const char *pmu = NULL;
        for (struct event *member = members; member < members + count; member++) {
            bool tied = member->cpus.count > 0;
            if (!member->name || (tied && pmu && !text_equal(member->pmu, pmu)))
                continue;
            pmu = tied ? member->pmu : pmu;
            member->leader = leader;
            member->group_name = name;
            /* Only a leader may ask for these. */
            if (list->all.count != leader)
                member->attr.pinned = member->attr.exclusive = 0;
            vec_push(&list->all, *member);
            member->name = NULL;
            left--;
        }
        place_with_tied_member(list, leader);
    }
    free(members);
}

static bool parse_group(struct parser *parser)
{
    struct event_list *list = parser->list;
    size_t first = list->all.count;
    const char *name = take_until(parser, "{");
    parser->next++;
    do {
        if (!parse_event(parser))
            return false;
    } while (take_after_space(parser, ','));
    if (!take(parser, '}'))
        return mistake(parser, parser->next, "expected ',' or a closing '}'");

    struct modifiers modifiers = {0};
    const char *text;
    if (*parser->next == ':' && !parse_modifiers(parser, &modifiers, &text))
        return false;
    for (size_t i = first; i < list->all.count; i++)
        modifiers_apply_from_group(modifiers, &list->all.items[i]);
    form_groups(list, first, *name ? arena_strdup(&list->arena, name) : NULL);
    return true;
}

static bool parse_list(struct parser *parser)
{
    do {
        skip_space(parser);
        bool is_group = parser->next[strcspn(parser->next, ":/" ENDS_EVENT)] == '{';
        if (!(is_group ? parse_group(parser) : parse_event(parser)))
            return false;
    } while (take_after_space(parser, ','));
    return !*parser->next || mistake(parser, parser->next, "expected ',' or the end");
}

bool events_parse(struct event_list *list, const char *text, const struct host *host,
                  struct error *error)
{
    struct parser parser = {.text = text, .next = text, .host = host, .list = list, .error = error};
    size_t count = list->all.count;
    bool valid = parse_list(&parser);
    if (!valid)
        list->all.count = count;
    pmus_free(&parser.pmus);
    arena_free(&parser.scratch);
    return valid;
}

bool events_add_filter(struct event_list *list, size_t first, const char *filter,
                       struct error *error)
{
    bool taken = false;
    for (size_t i = first; i < list->all.count; i++) {
        struct event *event = &list->all.items[i];
        if (event->attr.type != PERF_TYPE_TRACEPOINT)
            continue;
        event->filter = event->filter
                            ? arena_printf(&list->arena, "(%s) && (%s)", event->filter, filter)
                            : arena_strdup(&list->arena, filter);
        taken = true;
    }
    return taken || fail(error, "--filter must follow an -e that names a tracepoint");
}
