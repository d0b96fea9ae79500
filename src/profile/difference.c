#include "profile/difference.h"

#include "base/text.h"
#include "profile/builder.h"
#include "profile/sites.h"

struct numbering {
    struct difference *difference;
    enum side side;
    struct functions functions; /* of that side alone */
};

static void describe(struct compared_function *function, struct compared_function latest)
{
    if (!function->binary || latest.kind != FUNCTION_INLINED)
        *function = latest;
}

static uint32_t number_site(void *context, const struct site *site)
{
    struct numbering *numbering = context;
    struct difference *difference = numbering->difference;
    /* Offsets differ between builds, so a binary's nameless code counts as one function. */
    char *label = site->function ? NULL : nameless_site_label(site);
    struct source_frame function = {.function = label ?: site->source->function,
                                    .definition = site->source->definition};
    const struct names *copy =
        name_cache_adopt(&difference->copies, &(struct names){.count = 1, .frames = &function});
    struct function_key key = function_key(copy->frames, label ? NULL : site->binary);
    key.binary = intern_text(&difference->copies.texts, key.binary);
    key.input = key_pair(numbering->side, (uint32_t)key.input);
    free(label);
    uint32_t number = display_names_add(&difference->unmatched, key);
    uint32_t own = functions_number(&numbering->functions, site);
    const struct function *shown = &numbering->functions.all.items[own];
    describe(
        vec_slot(&difference->about, number),
        (struct compared_function){.binary = intern_text(&difference->copies.texts, shown->binary),
                                   .kind = shown->kind});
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

bool difference_is_of_one_unit(const struct difference *difference)
{
    bool is_time = difference->sides[SIDE_OLD].is_time;
    return is_time == difference->sides[SIDE_NEW].is_time &&
           (is_time || difference_is_of_one_event(difference));
}

/* The heap; or the old side's event if it has samples here too; or the first that has. */
static const struct recorded_event *choose_event(const struct difference *difference,
                                                 const struct profile *profile)
{
    const struct recorded_event *first = NULL;
    if (profile_heap_event(profile))
        return profile_heap_event(profile);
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
    return (struct amount){.sum = sum, .squares = sum * sum / (double)MAX(weight.samples, 1)};
}

static void amount_add(struct amount *amount, struct amount more)
{
    amount->sum += more.sum;
    amount->squares += more.squares;
}

/* Returns its stack. */
static uint32_t add_bucket(struct difference *difference, enum side side, uint32_t leaf,
                           u32_vec *names, struct amount amount)
{
    if (!names->count)
        vec_push(names, leaf);
    uint32_t stack = 0;
    for (size_t depth = names->count; depth--;)
        stack = stack_table_push(&difference->stacks, stack, names->items[depth]);
    amount_add(&vec_slot(&difference->by_stack, stack)->self[side], amount);
    amount_add(&vec_slot(&difference->functions, leaf)->self[side], amount);
    return stack;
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
    struct weight unchosen = {.samples = totals->all.samples - totals->chosen.samples,
                              .value = totals->all.value - totals->chosen.value};
    struct difference_side *own = &difference->sides[side];
    *own = (struct difference_side){.name = arena_strdup(&difference->arena, session->source->name),
                                    .event = arena_strdup(&difference->arena, type.name),
                                    .event_type = event->attr.type,
                                    .event_config = event->attr.config,
                                    .unit = type.unit,
                                    .is_time = seconds > 0,
                                    .is_heap = event_is_heap(event),
                                    .samples = totals->all.samples,
                                    .whole = amount_of(unchosen, scale)};
    if (!session_is_merge(session) && session->source->origins.items[0]->metadata)
        own->quality = tally_summary(&session->source->tally);
    struct site_stacks stacks;
    u32_vec names = {0};
    struct numbering numbering = {.difference = difference, .side = side};
    site_stacks_build(&stacks, profile, number_site, &numbering);
    vec_for_each (bucket, &profile->buckets) {
        if (profile_context(profile, bucket->context)->event != event->index)
            continue;
        struct site leaf = site_of_leaf(profile, bucket->leaf);
        struct amount amount = amount_of(bucket->weight, scale);
        if (own->is_heap) {
            amount.squares = bucket->variance;
            own->typical += bucket->variance;
        }
        names.count = 0;
        stack_table_list(&stacks.table, stacks.by_stack.items[bucket->stack], &names);
        uint32_t function = number_site(&numbering, &leaf);
        uint32_t stack = add_bucket(difference, side, function, &names, amount);
        vec_push(&difference->buckets, (struct compared_bucket){.stack = stack,
                                                                .leaf = function,
                                                                .side = side,
                                                                .variance = (float)amount.squares,
                                                                .weight = bucket->weight});
        amount_add(&own->whole, amount);
    }
    /* For a heap, that is the distance between samples, which is 0 if all were taken. */
    own->typical = own->is_heap ? own->typical / MAX(own->whole.sum, 1)
                                : own->whole.sum / (double)own->samples;
    vec_free(&names);
    site_stacks_free(&stacks);
    functions_free(&numbering.functions);
}

static void free_amounts(struct difference *difference)
{
    vec_free(&difference->functions);
    stack_table_free(&difference->stacks);
    vec_free(&difference->by_stack);
    vec_free(&difference->about);
}

static void add_both_sides(struct amount sums[SIDE_COUNT], const struct amount more[SIDE_COUNT])
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        amount_add(&sums[side], more[side]);
}

static uint32_t name_of(struct difference *difference, uint32_t unmatched)
{
    return intern_text_id(&difference->names,
                          display_name(&difference->unmatched, unmatched).unique);
}

/* Numbers everything anew by name, which makes one of each function that both sides have. */
static void match_functions(struct difference *difference)
{
    display_names_settle(&difference->unmatched);
    struct difference old = *difference;
    difference->functions = (function_amounts_vec){0};
    difference->by_stack = (stack_amounts_vec){0};
    difference->about = (compared_function_vec){0};
    memset(&difference->stacks, 0, sizeof difference->stacks);
    uint32_t *names = xcalloc(difference->unmatched.entries.count, sizeof *names);
    for (uint32_t i = 0; i < difference->unmatched.entries.count; i++) {
        names[i] = name_of(difference, i);
        describe(vec_slot(&difference->about, names[i]), old.about.items[i]);
        add_both_sides(vec_slot(&difference->functions, names[i])->self,
                       vec_slot(&old.functions, i)->self);
    }
    uint32_t *stacks = xcalloc(old.stacks.nodes.count, sizeof *stacks);
    for (size_t i = 1; i < old.stacks.nodes.count; i++) {
        struct stack_node node = old.stacks.nodes.items[i];
        stacks[i] = stack_table_push(&difference->stacks, stacks[node.parent], names[node.item]);
        add_both_sides(vec_slot(&difference->by_stack, stacks[i])->self,
                       vec_slot(&old.by_stack, i)->self);
    }
    vec_for_each (bucket, &difference->buckets) {
        bucket->stack = stacks[bucket->stack];
        bucket->leaf = names[bucket->leaf];
    }
    free(stacks);
    free(names);
    free_amounts(&old);
    add_totals(difference, SIDE_OLD);
    add_totals(difference, SIDE_NEW);
}

bool difference_read(struct difference *difference, enum side side, struct session *session,
                     struct error *error)
{
    struct profile profile;
    difference->unmatched.inputs = COMPARED_INPUTS;
    difference->unmatched.everyday_names = session->source->display_names.everyday_names;
    profile_build(&profile, session, &(struct profile_options){.stacks = true});
    const struct recorded_event *event = choose_event(difference, &profile);
    if (event)
        add_profile(difference, side, session, &profile, event);
    profile_free(&profile);
    if (event && side == SIDE_NEW)
        match_functions(difference);
    return event || fail(error, "%s has no samples to compare", session->source->name);
}

void difference_free(struct difference *difference)
{
    display_names_free(&difference->unmatched);
    name_cache_free(&difference->copies);
    interner_free(&difference->names);
    free_amounts(difference);
    vec_free(&difference->buckets);
    arena_free(&difference->arena);
}
