#include "profile/difference.h"

#include "base/text.h"
#include "profile/builder.h"
#include "profile/sites.h"

#include <ctype.h>

/* Compilers number a function's clones anew in each build, and symbol versions move on. */
static size_t length_without_suffix(const char *name)
{
    static const char *const numbered[] = {".constprop.", ".isra.", ".part.",   ".cold.",
                                           ".lto_priv.",  ".llvm.", ".__uniq.", ".specialized."};
    for (const char *at = name + !!*name; *at; at++) {
        if (text_equal(at, ".cold") || starts_with(at, " [clone .") || starts_with(at, "@@"))
            return (size_t)(at - name);
        for (size_t i = 0; *at == '.' && i < COUNT_OF(numbered); i++)
            if (starts_with(at, numbered[i]) && isdigit((unsigned char)at[strlen(numbered[i])]))
                return (size_t)(at - name);
    }
    return strlen(name);
}

static uint32_t number_site(void *context, const struct site *site)
{
    struct interner *names = context;
    if (site->function)
        return intern(names, site->function, length_without_suffix(site->function));
    /* Offsets differ between builds, so a binary's nameless code counts as one function. */
    char *label = nameless_site_label(site);
    uint32_t number = intern_text_id(names, label);
    free(label);
    return number;
}

static bool is_event_of(const struct difference_side *side, const char *name, uint32_t type,
                        uint64_t config)
{
    return side->event && (text_equal(side->event, name) ||
                           (type == side->event_type && config == side->event_config));
}

bool difference_is_of_one_event(const struct difference *difference)
{
    const struct difference_side *new = &difference->sides[SIDE_NEW];
    return is_event_of(&difference->sides[SIDE_OLD], new->event, new->event_type,
                       new->event_config);
}

/* The old side's event if it has samples here too, and otherwise the first that has. */
static const struct recorded_event *choose_event(const struct difference *difference,
                                                 const struct profile *profile)
{
    const struct recorded_event *first = NULL;
    vec_for_each (event, &profile->session->source->metadata->events) {
        if (!profile->events.items[(*event)->index].all.value)
            continue;
        const char *name = session_value_type(profile->session, (*event)->index).name;
        if (is_event_of(&difference->sides[SIDE_OLD], name, (*event)->attr.type,
                        (*event)->attr.config))
            return *event;
        first = first ?: *event;
    }
    return first;
}

/* 0 if its weights are no times. */
static double seconds_per_weight(enum unit unit)
{
    return unit == UNIT_MICROSECONDS ? 1e-6 : unit == UNIT_NANOSECONDS ? 1e-9 : 0;
}

/* Samples that were added up together are taken to weigh the same. */
static struct amount amount_of(struct weight weight, double scale)
{
    double sum = (double)weight.value * scale;
    return (struct amount){sum, sum * sum / (double)MAX(weight.samples, 1)};
}

static void amount_add(struct amount *amount, struct amount more)
{
    amount->sum += more.sum;
    amount->squares += more.squares;
}

static void add_bucket(struct difference *difference, enum side side, uint32_t leaf, u32_vec *names,
                       struct amount amount)
{
    if (!names->count)
        vec_push(names, leaf);
    uint32_t stack = 0;
    for (size_t depth = names->count; depth--;)
        stack = stack_table_push(&difference->stacks, stack, names->items[depth]);
    amount_add(&vec_slot(&difference->by_stack, stack)->self[side], amount);
    amount_add(&vec_slot(&difference->functions, leaf)->self[side], amount);
}

/* Recursion counts once. */
static void add_totals(struct difference *difference, enum side side)
{
    uint32_t *last_stack = xcalloc(difference->names.values.count, sizeof *last_stack);
    const struct stack_node *nodes = difference->stacks.nodes.items;
    for (uint32_t stack = 1; stack < difference->by_stack.count; stack++) {
        struct amount amount = difference->by_stack.items[stack].self[side];
        for (uint32_t at = stack; at && amount.sum > 0; at = nodes[at].parent) {
            uint32_t name = nodes[at].item;
            if (last_stack[name] != stack)
                amount_add(&vec_slot(&difference->functions, name)->total[side], amount);
            last_stack[name] = stack;
        }
    }
    free(last_stack);
}

static void add_profile(struct difference *difference, enum side side, struct session *session,
                        const struct profile *profile, const struct recorded_event *event)
{
    struct value_type type = session_value_type(session, event->index);
    double seconds = seconds_per_weight(type.unit);
    double scale = seconds > 0 ? seconds : 1;
    const struct event_totals *totals = &profile->events.items[event->index];
    struct weight unchosen = {totals->all.samples - totals->chosen.samples,
                              totals->all.value - totals->chosen.value};
    struct difference_side *own = &difference->sides[side];
    *own = (struct difference_side){.name = arena_strdup(&difference->arena, session->source->name),
                                    .event = arena_strdup(&difference->arena, type.name),
                                    .event_type = event->attr.type,
                                    .event_config = event->attr.config,
                                    .is_time = seconds > 0,
                                    .samples = totals->all.samples,
                                    .whole = amount_of(unchosen, scale)};
    struct site_stacks stacks;
    u32_vec names = {0};
    site_stacks_build(&stacks, profile, number_site, &difference->names);
    vec_for_each (bucket, &profile->buckets) {
        if (profile_context(profile, bucket->context)->event != event->index)
            continue;
        struct site leaf = site_of_leaf(profile, bucket->leaf);
        struct amount amount = amount_of(bucket->weight, scale);
        names.count = 0;
        stack_table_list(&stacks.table, stacks.by_stack.items[bucket->stack], &names);
        add_bucket(difference, side, number_site(&difference->names, &leaf), &names, amount);
        amount_add(&own->whole, amount);
    }
    add_totals(difference, side);
    vec_free(&names);
    site_stacks_free(&stacks);
}

bool difference_read(struct difference *difference, enum side side, struct session *session,
                     struct error *error)
{
    struct profile profile;
    profile_build(&profile, session, &(struct profile_options){.stacks = true});
    const struct recorded_event *event = choose_event(difference, &profile);
    if (event)
        add_profile(difference, side, session, &profile, event);
    profile_free(&profile);
    return event || fail(error, "%s has no samples to compare", session->source->name);
}

void difference_free(struct difference *difference)
{
    interner_free(&difference->names);
    vec_free(&difference->functions);
    stack_table_free(&difference->stacks);
    vec_free(&difference->by_stack);
    arena_free(&difference->arena);
}
