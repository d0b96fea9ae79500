#include "events/terms.h"

#include "base/text.h"

enum common_term {
    TERM_CONFIG,
    TERM_CONFIG1,
    TERM_CONFIG2,
    TERM_NAME,
    TERM_METRIC_ID,
    TERM_PERCORE,
    TERM_PERIOD,
    TERM_FREQ,
    TERM_TIME,
    TERM_CALL_GRAPH,
    TERM_STACK_SIZE,
    TERM_MAX_STACK,
    TERM_INHERIT,
    TERM_NO_INHERIT,
    TERM_OVERWRITE,
    TERM_NO_OVERWRITE,
    COMMON_TERMS
};

static const struct {
    const char *key;
    uint64_t most; /* 0 if its value is text; 1 if it needs none */
    unsigned given;
} common_terms[] = {
    [TERM_CONFIG] = {"config", UINT64_MAX},
    [TERM_CONFIG1] = {"config1", UINT64_MAX},
    [TERM_CONFIG2] = {"config2", UINT64_MAX},
    [TERM_NAME] = {"name", 0, GIVEN_NAME},
    [TERM_METRIC_ID] = {"metric-id", 0},
    [TERM_PERCORE] = {"percore", 1},
    [TERM_PERIOD] = {"period", INT64_MAX, GIVEN_PERIOD},
    [TERM_FREQ] = {"freq", INT64_MAX, GIVEN_PERIOD},
    [TERM_TIME] = {"time", 1, GIVEN_TIME},
    [TERM_CALL_GRAPH] = {"call-graph", 0, GIVEN_CALL_GRAPH},
    [TERM_STACK_SIZE] = {"stack-size", 65528, GIVEN_STACK_SIZE},
    [TERM_MAX_STACK] = {"max-stack", UINT16_MAX, GIVEN_MAX_STACK},
    [TERM_INHERIT] = {"inherit", 1, GIVEN_INHERIT},
    [TERM_NO_INHERIT] = {"no-inherit", 1, GIVEN_INHERIT},
    [TERM_OVERWRITE] = {"overwrite", 1, GIVEN_OVERWRITE},
    [TERM_NO_OVERWRITE] = {"no-overwrite", 1, GIVEN_OVERWRITE},
};

struct applier {
    struct parser *parser;
    const struct written_event *written;
    const struct pmu *pmu;
    struct event *event;
};

static enum common_term find_common(const char *key)
{
    enum common_term which = 0;
    while (which < COMMON_TERMS && !text_equal(common_terms[which].key, key))
        which++;
    return which;
}

static bool read_number(struct parser *parser, const struct term *term, uint64_t most,
                        uint64_t *number)
{
    *number = 1;
    if (!term->value)
        return most == 1 || mistake(parser, term->place, "'%s' needs a value", term->key);
    if (!parse_u64(term->value, number))
        return mistake(parser, term->place, "'%s' needs a number, not '%s'", term->key,
                       term->value);
    return *number <= most || mistake(parser, term->place, "'%s' can be at most %llu", term->key,
                                      (unsigned long long)most);
}

static __u64 *config_word(struct perf_event_attr *attr, unsigned word)
{
    return word == 0 ? &attr->config : word == 1 ? &attr->config1 : &attr->config2;
}

static void set_number(struct event *event, enum common_term which, uint64_t number)
{
    struct perf_event_attr *attr = &event->attr;
    switch (which) {
    case TERM_PERCORE:
        event->per_core = number;
        break;
    case TERM_PERIOD:
    case TERM_FREQ:
        attr->sample_period = number;
        attr->freq = which == TERM_FREQ;
        break;
    case TERM_TIME:
        attr->sample_type = number ? PERF_SAMPLE_TIME : 0;
        break;
    case TERM_STACK_SIZE:
        event->stack_size = number;
        break;
    case TERM_MAX_STACK:
        attr->sample_max_stack = (uint16_t)number;
        break;
    case TERM_INHERIT:
    case TERM_NO_INHERIT:
        attr->inherit = number == (which == TERM_INHERIT);
        break;
    case TERM_OVERWRITE:
    case TERM_NO_OVERWRITE:
        attr->write_backward = number == (which == TERM_OVERWRITE);
        break;
    default:
        *config_word(attr, which - TERM_CONFIG) = number;
    }
}

static bool set_text(const struct applier *to, enum common_term which, const struct term *term)
{
    if (!term->value || !*term->value)
        return mistake(to->parser, term->place, "'%s' needs a value", term->key);
    const char *text = arena_strdup(&to->parser->list->arena, term->value);
    if (which == TERM_NAME)
        to->event->name = to->event->written_name = text;
    if (which != TERM_CALL_GRAPH)
        return true;
    to->event->call_graph = text;
    return text_equal(text, "fp") || text_equal(text, "dwarf") || text_equal(text, "lbr") ||
           text_equal(text, "no") ||
           mistake(to->parser, term->place, "'call-graph' is one of fp, dwarf, lbr and no");
}

static bool set_common(const struct applier *to, enum common_term which, const struct term *term)
{
    to->event->given |= common_terms[which].given;
    if (!common_terms[which].most)
        return set_text(to, which, term);
    uint64_t number;
    if (!read_number(to->parser, term, common_terms[which].most, &number))
        return false;
    set_number(to->event, which, number);
    return true;
}

static bool set_field(const struct applier *to, struct pmu_field field, const struct term *term)
{
    if (field.word > 2)
        return mistake(to->parser, term->place, "'%s' lies in config%u, which uncork cannot set",
                       term->key, field.word);
    uint64_t value;
    if (!read_number(to->parser, term, UINT64_MAX >> (64 - __builtin_popcountll(field.mask)),
                     &value))
        return false;
    __u64 *word = config_word(&to->event->attr, field.word);
    *word &= ~field.mask;
    for (uint64_t left = field.mask; left; left &= left - 1, value >>= 1)
        *word |= value & 1 ? left & -left : 0;
    return true;
}

static bool reject_term(const struct applier *to, const struct term *term)
{
    struct suggestion suggestion = {.typed = term->key};
    struct listing fields = {0};
    struct listing aliases = {0};
    if (to->pmu) {
        pmu_list_fields(to->pmu, to->parser->host, &fields);
        pmu_list_aliases(to->pmu, to->parser->host, &aliases);
    }
    vec_for_each (name, &fields.names)
        suggestion_offer(&suggestion, *name);
    vec_for_each (name, &aliases.names)
        suggestion_offer(&suggestion, *name);
    for (size_t i = 0; i < COMMON_TERMS; i++)
        suggestion_offer(&suggestion, common_terms[i].key);
    parser_complain(to->parser, term->place, suggestion.best, "%s has no term '%s'",
                    to->pmu ? to->pmu->name : to->written->name, term->key);
    listing_free(&fields);
    listing_free(&aliases);
    return false;
}

/* r1a8 and r0x1a8 */
static bool set_raw_code(const struct applier *to, const struct term *term)
{
    uint64_t code;
    if (!to->pmu || term->value || term->key[0] != 'r')
        return false;
    const char *digits = term->key + (starts_with(term->key, "r0x") ? 3 : 1);
    if (!parse_u64(arena_printf(&to->parser->scratch, "0x%s", digits), &code))
        return false;
    to->event->attr.config = code;
    return true;
}

static bool apply_term(const struct applier *to, const struct term *term)
{
    enum common_term common = find_common(term->key);
    struct pmu_field field;
    if (common < COMMON_TERMS)
        return set_common(to, common, term);
    if (to->pmu && pmu_find_field(to->pmu, to->parser->host, term->key, &field))
        return set_field(to, field, term);
    return set_raw_code(to, term) || reject_term(to, term);
}

static bool is_written(const struct written_event *written, const char *key)
{
    vec_for_each (term, &written->terms)
        if (text_equal(term->key, key))
            return true;
    return false;
}

static bool apply_alias(const struct applier *to, const struct pmu_alias *alias, const char *place)
{
    to->event->alias = alias->name;
    to->event->unit = alias->unit;
    to->event->scale = alias->scale;
    to->event->is_level = alias->is_level;
    char *rest = arena_strdup(&to->parser->scratch, alias->terms);
    for (char *value; (value = next_item(&rest, ","));) {
        struct term term = {.place = place, .key = strsep(&value, "=")};
        term.value = value ? value : "1";
        bool left_to_user = text_equal(term.value, "?");
        if (left_to_user && !is_written(to->written, term.key))
            return mistake(to->parser, place, "this event needs a value for '%s'", term.key);
        if (!left_to_user && !apply_term(to, &term))
            return false;
    }
    return true;
}

static bool find_alias(const struct applier *to, const char *name, struct pmu_alias *alias)
{
    return pmu_find_alias(to->pmu, to->parser->host, name, &to->parser->list->arena, alias);
}

/* The name of an event that a term may be: cpu/NAME/ or cpu/event=NAME/. */
static const char *name_in(const struct term *term)
{
    uint64_t number;
    if (!term->value)
        return find_common(term->key) == COMMON_TERMS ? term->key : NULL;
    return text_equal(term->key, "event") && !parse_u64(term->value, &number) ? term->value : NULL;
}

static bool set_generic(const struct applier *to, const char *name)
{
    struct generic_event generic;
    if (!to->pmu->is_core || !generic_event_find(name, &generic) ||
        generic.type == PERF_TYPE_SOFTWARE)
        return false;
    bool hybrid = parser_is_hybrid(to->parser);
    to->event->attr.type = generic.type;
    to->event->attr.config =
        generic.config | (hybrid ? (uint64_t)to->pmu->type << PERF_PMU_TYPE_SHIFT : 0);
    return true;
}

bool terms_apply(struct parser *parser, const struct written_event *written, const struct pmu *pmu,
                 const char *alias_name, struct event *event)
{
    const struct applier to = {.parser = parser, .written = written, .pmu = pmu, .event = event};
    struct pmu_alias alias;
    if (alias_name && find_alias(&to, alias_name, &alias) &&
        !apply_alias(&to, &alias, written->place))
        return false;

    /* A named event goes first, wherever it stands, so that the other terms refine it. */
    const struct term *naming = NULL;
    for (size_t i = 0; pmu && !alias_name && !naming && i < written->terms.count; i++) {
        const struct term *term = &written->terms.items[i];
        const char *name = name_in(term);
        bool is_alias = name && find_alias(&to, name, &alias);
        if (is_alias && !apply_alias(&to, &alias, term->place))
            return false;
        if (is_alias || (name && set_generic(&to, name)))
            naming = term;
    }
    vec_for_each (term, &written->terms)
        if (term != naming && !apply_term(&to, term))
            return false;
    return true;
}
