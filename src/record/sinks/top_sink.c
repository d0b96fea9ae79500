#include "record/sinks/top_sink.h"

#include "session/live_source.h"

#define FADING (7.0 / 8)
/* An entry that has faded to this part of the whole is dropped. */
#define FAINTEST 1e-5

static void sort_also_by(struct ranking_options *options, enum sort_key key)
{
    if (!ranking_sorts_by(options, key))
        options->keys[options->key_count++] = key;
}

static void start_profile(struct top_sink *list)
{
    struct profile_options needs = ranking_needs(&list->by_thread);
    list->builder = profile_builder_start(&list->session, &needs);
}

static void list_events(struct top_sink *list)
{
    pthread_mutex_lock(&list->lock);
    vec_for_each (event, &list->session.source->metadata->events) {
        const struct event_weight *weight = weights_of(&list->session.weights, (*event)->index);
        if (weight->shown_as == *event && !event_is_dummy(*event))
            vec_push(&list->events,
                     (struct top_event){(*event)->index, xstrdup(weight->type.name)});
    }
    pthread_mutex_unlock(&list->lock);
}

static bool open_list(struct sink *sink, struct metadata *stored, struct error *error)
{
    struct top_sink *list = (struct top_sink *)sink;
    struct sample_source *source =
        live_source_open(stored,
                         &(struct symbol_options){
                             .lines = true,
                             .everyday_names = true,
                             .keep_interpreter = list->filters->source.symbols.keep_interpreter},
                         error);
    if (!session_open_source(&list->session, source, list->filters, error))
        return false;
    list->by_thread = list->ranking;
    list->by_thread.trees = list->ranking.totals;
    sort_also_by(&list->by_thread, SORT_TID);
    sort_also_by(&list->by_thread, SORT_COMM);
    start_profile(list);
    list_events(list);
    return true;
}

static void add(struct sink *sink, const struct perf_event_header *header)
{
    struct top_sink *list = (struct top_sink *)sink;
    live_source_offer(list->session.source, header);
    profile_builder_read(list->builder);
}

static struct top_weight *weight_of(struct top_entries *entries, const void *key, size_t size)
{
    uint32_t id = intern(&entries->keys, key, size);
    return vec_slot(&entries->weights, id);
}

struct adding {
    const struct top_sink *list;
    const struct profile *profile;
    const struct ranking *ranking;
    struct top_entries *entries;
    struct output key;
    struct call_tree tree;
};

static void add_entry(struct adding *adding, const struct row *row, const char *caller,
                      struct row_weights weights)
{
    const struct context *context = profile_context(adding->profile, row->context);
    struct output *key = &adding->key;
    key->buffer.count = 0;
    put_bytes(key, &(struct top_key){.event = context->event, .tid = context->tid},
              sizeof(struct top_key));
    put_bytes(key, context->comm, strlen(context->comm) + 1);
    put_bytes(key, caller, strlen(caller) + 1);
    for (size_t i = 0; i < adding->list->ranking.key_count; i++)
        put_bytes(key, row->cells[i], strlen(row->cells[i]) + 1);
    struct top_weight *sum = weight_of(adding->entries, key->buffer.items, key->buffer.count);
    sum->self += (double)weights.self.value;
    sum->total += (double)weights.total.value;
}

/* The row's tree starts with its own sites, and their children are the callers. */
static void add_callers(struct adding *adding, const struct row *row)
{
    struct call_tree *tree = &adding->tree;
    ranking_tree(adding->ranking, row, false, 0, tree);
    for (uint32_t i = 0; i < tree->nodes.items->child_count; i++) {
        const struct call_node *own = call_tree_child(tree, tree->nodes.items, i);
        for (uint32_t j = 0; j < own->child_count; j++) {
            const struct call_node *caller = call_tree_child(tree, own, j);
            const struct site *site = ranking_site(adding->ranking, caller->item);
            add_entry(adding, row, site->function ?: site_binary_name(site),
                      (struct row_weights){.total = caller->total});
        }
    }
}

static void add_hidden(struct top_entries *entries, const struct profile *profile)
{
    for (uint32_t event = 0; event < profile->events.count; event++) {
        const struct event_totals *totals = &profile->events.items[event];
        struct top_key key = {.event = event, .tid = TOP_HIDDEN};
        struct top_weight *sum = weight_of(entries, &key, sizeof key);
        sum->total = sum->self += (double)(totals->all.value - totals->chosen.value);
    }
}

static void add_new_samples(struct top_sink *list, struct top_entries *entries)
{
    struct profile profile = profile_builder_finish(list->builder);
    struct ranking ranking;
    ranking_build(&ranking, &profile, &list->by_thread);
    struct adding adding = {.list = list,
                            .profile = &profile,
                            .ranking = &ranking,
                            .entries = entries,
                            .key = output_to_memory()};
    vec_for_each (row, &ranking.rows) {
        add_entry(&adding, row, "", *row->weights);
        add_callers(&adding, row);
    }
    add_hidden(entries, &profile);
    call_tree_free(&adding.tree);
    vec_free(&adding.key.buffer);
    ranking_free(&ranking);
    profile_free(&profile);
    quality_free(&list->session.quality);
    start_profile(list);
}

static void add_faded(struct top_entries *to, const struct top_entries *from)
{
    double whole = 0;
    vec_for_each (weight, &from->weights)
        whole += weight->self;
    for (size_t i = 0; i < from->weights.count; i++) {
        struct top_weight old = from->weights.items[i];
        struct bytes key = from->keys.values.items[i];
        if (old.total >= whole * FAINTEST && old.total * FADING >= 0.5)
            *weight_of(to, key.data, key.size) =
                (struct top_weight){.self = old.self * FADING, .total = old.total * FADING};
    }
}

static void free_entries(struct top_entries *entries)
{
    interner_free(&entries->keys);
    vec_free(&entries->weights);
}

static bool rotate(struct sink *sink, const struct rotation *rotation, struct error *error)
{
    struct top_sink *list = (struct top_sink *)sink;
    struct top_entries entries = {0};
    if (!list->forgets_at_once)
        add_faded(&entries, &list->entries);
    add_new_samples(list, &entries);

    pthread_mutex_lock(&list->lock);
    free_entries(&list->entries);
    list->entries = entries;
    list->rotations++;
    pthread_mutex_unlock(&list->lock);
    return true;
}

static void close_list(struct sink *sink)
{
    struct top_sink *list = (struct top_sink *)sink;
    if (list->builder) {
        struct profile rest = profile_builder_finish(list->builder);
        profile_free(&rest);
    }
    session_close(&list->session);
}

struct top_sink top_sink_of(struct ranking_options ranking, const struct session_options *filters,
                            bool forgets_at_once)
{
    return (struct top_sink){
        .sink = {.open = open_list, .add = add, .rotate = rotate, .close = close_list},
        .ranking = ranking,
        .filters = filters,
        .forgets_at_once = forgets_at_once,
        .lock = PTHREAD_MUTEX_INITIALIZER};
}

uint64_t top_sink_version(struct top_sink *list)
{
    pthread_mutex_lock(&list->lock);
    uint64_t rotations = list->rotations;
    pthread_mutex_unlock(&list->lock);
    return rotations;
}

void top_sink_free(struct top_sink *list)
{
    vec_for_each (event, &list->events)
        free(event->name);
    vec_free(&list->events);
    free_entries(&list->entries);
}
