#include "record/sinks/hotlist.h"

#define FADING (7.0 / 8)
/* An entry that has faded to this part of the whole is dropped. */
#define FAINTEST 1e-5

/* The key of a stack that has no names yet. */
struct new_stack {
    struct context context;
    uint64_t frame_count;
    struct frame frames[];
};

static bool open_list(struct sink *sink, struct metadata *stored, struct error *error)
{
    struct hotlist *list = (struct hotlist *)sink;
    list->binaries.sources.metadata = stored;
    list->processes.tasks.binaries = &list->binaries;
    list->finder =
        (struct stack_finder){&list->processes.tasks, arch_of_host(), true, {&list->binaries}};
    list->symbols = symbols_open(
        &list->binaries, &(struct symbol_options){.lines = true, .inlines = list->ranking.totals},
        error);
    return list->symbols;
}

static void add(struct sink *sink, const struct perf_event_header *header)
{
    struct hotlist *list = (struct hotlist *)sink;
    struct record record;
    if (!record_decode(list->binaries.sources.metadata, header, &record))
        return;
    process_snapshot_apply(&list->processes, &record);
    if (header->type != PERF_RECORD_SAMPLE)
        return;

    const struct sample *sample = &record.sample;
    const struct thread *thread = tasks_thread(&list->processes.tasks, sample->pid, sample->tid);
    stack_find(&list->finder, thread, &record.event->attr, sample, &list->stack);
    size_t count = list->stack.frames.count;
    size_t size = sizeof(struct new_stack) + count * sizeof(struct frame);
    list->key.count = 0;
    struct new_stack *key = (struct new_stack *)vec_extend(&list->key, size / 8);
    key->context.comm = thread->name;
    key->context.pid = sample->pid;
    key->context.tid = sample->tid;
    key->context.cpu = sample->cpu;
    key->context.event = record.event->index;
    key->frame_count = count;
    for (size_t i = 0; i < count; i++) {
        key->frames[i].binary = list->stack.frames.items[i].binary;
        key->frames[i].offset = list->stack.frames.items[i].offset;
        key->frames[i].in_kernel = list->stack.frames.items[i].in_kernel;
    }
    uint32_t id = intern(&list->new_stacks, key, size);
    *vec_slot(&list->new_periods, id) += sample->period;
}

static struct hot_weight *weight_of(struct hot_entries *entries, const void *key, size_t size)
{
    uint32_t id = intern(&entries->keys, key, size);
    return vec_slot(&entries->weights, id);
}

struct adding {
    struct hotlist *list;
    struct hot_entries *entries;
    const struct context *context;
    double period;
    struct output key;
    struct map counted; /* so that recursion counts once */
};

static void add_entry(struct adding *adding, const struct site *site, const char *caller,
                      bool is_own)
{
    const struct ranking_options *ranking = &adding->list->ranking;
    struct output *key = &adding->key;
    key->buffer.count = 0;
    put_bytes(key, &(struct hot_key){adding->context->event, adding->context->tid},
              sizeof(struct hot_key));
    put_bytes(key, adding->context->comm, strlen(adding->context->comm) + 1);
    put_bytes(key, caller, strlen(caller) + 1);
    for (size_t i = 0; i < ranking->key_count; i++) {
        put_cell(key, ranking->keys[i], adding->context, site, &adding->list->processes.tasks);
        put_char(key, 0);
    }
    struct hot_weight *weight = weight_of(adding->entries, key->buffer.items, key->buffer.count);
    uint64_t id = (uint64_t)(weight - adding->entries->weights.items);
    weight->self += is_own ? adding->period : 0;
    weight->total += map_get(&adding->counted, id).number ? 0 : adding->period;
    map_put_number(&adding->counted, id, 1);
}

static void add_stack(struct adding *adding, const struct new_stack *stack)
{
    struct symbols *symbols = adding->list->symbols;
    struct site site = site_of_leaf(&stack->frames[0], symbols);
    adding->context = &stack->context;
    for (size_t i = 0; i < stack->frame_count; i++) {
        add_entry(adding, &site, "", i == 0);
        if (i + 1 == stack->frame_count)
            break;
        struct site caller = site_of_leaf(&stack->frames[i + 1], symbols);
        add_entry(adding, &site,
                  caller.function
                      ?: caller.binary ? caller.binary->name
                                       : "[unknown]",
                  false);
        site = caller;
    }
    map_free(&adding->counted);
}

static void add_faded(struct hot_entries *to, const struct hot_entries *from)
{
    double whole = 0;
    vec_for_each (weight, &from->weights)
        whole += weight->self;
    for (size_t i = 0; i < from->weights.count; i++) {
        struct hot_weight old = from->weights.items[i];
        struct bytes key = from->keys.values.items[i];
        if (old.total >= whole * FAINTEST && old.total * FADING >= 0.5)
            *weight_of(to, key.data, key.size) =
                (struct hot_weight){old.self * FADING, old.total * FADING};
    }
}

static void free_entries(struct hot_entries *entries)
{
    interner_free(&entries->keys);
    vec_free(&entries->weights);
}

static bool rotate(struct sink *sink, const struct rotation *rotation, struct error *error)
{
    struct hotlist *list = (struct hotlist *)sink;
    struct hot_entries entries = {0};
    struct adding adding = {list, &entries, .key = output_to_memory()};
    if (!list->forgets_at_once)
        add_faded(&entries, &list->entries);
    for (uint32_t i = 0; i < list->new_periods.count; i++) {
        adding.period = (double)list->new_periods.items[i];
        add_stack(&adding, interned(&list->new_stacks, i));
    }
    vec_free(&adding.key.buffer);
    interner_free(&list->new_stacks);
    vec_free(&list->new_periods);

    pthread_mutex_lock(&list->lock);
    free_entries(&list->entries);
    list->entries = entries;
    list->rotations++;
    pthread_mutex_unlock(&list->lock);
    return true;
}

static void close_list(struct sink *sink)
{
    struct hotlist *list = (struct hotlist *)sink;
    symbols_close(list->symbols);
    stack_free(&list->stack);
    rule_cache_free(&list->finder.rules);
    process_snapshot_free(&list->processes);
    binaries_free(&list->binaries);
    interner_free(&list->new_stacks);
    vec_free(&list->new_periods);
    vec_free(&list->key);
}

struct hotlist hotlist_of(struct ranking_options ranking, bool forgets_at_once)
{
    return (struct hotlist){{.open = open_list, .add = add, .rotate = rotate, .close = close_list},
                            ranking,
                            forgets_at_once,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
}

uint64_t hotlist_version(struct hotlist *list)
{
    pthread_mutex_lock(&list->lock);
    uint64_t rotations = list->rotations;
    pthread_mutex_unlock(&list->lock);
    return rotations;
}

void hotlist_free(struct hotlist *list)
{
    free_entries(&list->entries);
}
