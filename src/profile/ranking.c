#include "profile/ranking.h"

/* The row that a site last counted for. Its context is mostly the same the next time. */
struct last_row {
    uint32_t context; /* plus one */
    uint32_t parent, row;
};

struct builder {
    struct ranking *ranking;
    const struct profile *profile;
    const struct tasks *tasks;
    struct stack_table keys;          /* a row's is its section, and then the ids of its texts */
    u32_vec rows_by_key;              /* plus one */
    u32_vec text_ids[SORT_KEY_COUNT]; /* plus one; by context, or by site */
    VEC(struct last_row) last_rows;   /* by site */
    struct output text;
    struct parent_finder parents;
    uint32_t parent; /* the id of its text, for the newest path */
};

size_t ranking_key_index(const struct ranking_options *options, enum sort_key key)
{
    size_t index = 0;
    while (index < options->key_count && options->keys[index] != key)
        index++;
    return index;
}

bool ranking_sorts_by(const struct ranking_options *options, enum sort_key key)
{
    return ranking_key_index(options, key) < options->key_count;
}

static bool needs_parents(const struct ranking_options *options)
{
    return options->parent.is_required || ranking_sorts_by(options, SORT_PARENT);
}

struct profile_options ranking_needs(const struct ranking_options *options)
{
    bool tids = ranking_sorts_by(options, SORT_PID) || ranking_sorts_by(options, SORT_TID);
    return (struct profile_options){.stacks =
                                        options->totals || options->trees || needs_parents(options),
                                    .comms = ranking_sorts_by(options, SORT_COMM),
                                    .pids = ranking_sorts_by(options, SORT_TGID),
                                    .tids = tids,
                                    .regions = ranking_sorts_by(options, SORT_REGION),
                                    .cgroups = ranking_sorts_by(options, SORT_CGROUP),
                                    .programs = ranking_sorts_by(options, SORT_COMMAND_LINE),
                                    .parallelism = ranking_sorts_by(options, SORT_PARALLELISM),
                                    .cpus = ranking_sorts_by(options, SORT_CPU)};
}

static uint32_t section_of(const struct ranking *ranking, uint32_t event)
{
    if (ranking->options.all_as_group)
        return 0;
    return ranking->options.groups ? ranking->metadata->events.items[event]->leader : event;
}

uint32_t ranking_section_size(const struct ranking *ranking, uint32_t event)
{
    uint32_t size = 0;
    while (event + size < ranking->metadata->events.count &&
           section_of(ranking, event + size) == event)
        size++;
    return size;
}

static uint32_t number_site(void *context, const struct site *site)
{
    struct ranking *ranking = context;
    struct site key = *site;
    key.source = NULL;
    if (!ranking_sorts_by(&ranking->options, SORT_DSO))
        key.function = key.unique_name;
    if (!ranking_sorts_by(&ranking->options, SORT_SOURCE_LINE)) {
        key.line = 0;
        key.file = ranking_sorts_by(&ranking->options, SORT_SOURCE_FILE) ? key.file : NULL;
    }
    return intern(&ranking->sites, &key, sizeof key);
}

static uint32_t number_cell(struct builder *builder, size_t column, uint32_t context, uint32_t site)
{
    struct ranking *ranking = builder->ranking;
    enum sort_key key = ranking->options.keys[column];
    if (key == SORT_PARENT)
        return builder->parent;
    size_t owner = sort_key_is_of_site(key) ? site : context;
    uint32_t *known = vec_slot(&builder->text_ids[column], owner);
    if (!*known) {
        builder->text.buffer.count = 0;
        put_cell(&builder->text, key, profile_context(builder->profile, context),
                 ranking_site(ranking, site), builder->tasks, ranking->options.full_paths);
        *known = intern_text_id(&ranking->texts, output_text(&builder->text)) + 1;
    }
    return *known - 1;
}

static void add_row(struct builder *builder, struct row row, const uint32_t *ids)
{
    struct ranking *ranking = builder->ranking;
    size_t columns = ranking->options.key_count;
    row.member_count = ranking_section_size(ranking, row.section);
    row.cells = arena_alloc(&ranking->arena, columns * sizeof *row.cells);
    row.weights = arena_alloc(&ranking->arena, row.member_count * sizeof *row.weights);
    for (size_t i = 0; i < columns; i++)
        row.cells[i] = interned(&ranking->texts, ids[i]);
    vec_push(&ranking->rows, row);
}

static struct row *find_row(struct builder *builder, uint32_t context, uint32_t site)
{
    struct ranking *ranking = builder->ranking;
    struct last_row *last = vec_slot(&builder->last_rows, site);
    if (last->context == context + 1 && last->parent == builder->parent)
        return &ranking->rows.items[last->row];

    uint32_t section = section_of(ranking, profile_context(builder->profile, context)->event);
    uint32_t key = stack_table_push(&builder->keys, 0, section);
    uint32_t ids[SORT_KEY_COUNT];
    for (size_t i = 0; i < ranking->options.key_count; i++) {
        ids[i] = number_cell(builder, i, context, site);
        key = stack_table_push(&builder->keys, key, ids[i]);
    }
    uint32_t *known = vec_slot(&builder->rows_by_key, key);
    if (!*known) {
        add_row(builder, (struct row){.section = section, .context = context, .site = site}, ids);
        *known = (uint32_t)ranking->rows.count;
    }
    *last = (struct last_row){.context = context + 1, .parent = builder->parent, .row = *known - 1};
    return &ranking->rows.items[last->row];
}

/* What a bucket adds to the row of its leaf. */
static struct row_weights weights_of_bucket(const struct builder *builder,
                                            const struct bucket *bucket)
{
    uint64_t undivided = bucket->weight.value;
    if (session_weighs_latency(builder->profile->session))
        undivided *= MAX(profile_context(builder->profile, bucket->context)->parallelism, 1);
    return (struct row_weights){
        .self = bucket->weight,
        .total = bucket->weight,
        .self_undivided = undivided,
        .total_undivided = undivided,
        .self_in_kernel = ranking_site(builder->ranking, bucket->leaf)->in_kernel ? undivided : 0,
        .variance = bucket->variance};
}

/* Counts the newest path for a row, unless it has been. */
static void visit(struct builder *builder, const struct bucket *bucket, uint32_t site,
                  uint32_t depth, const struct row_weights *weights)
{
    struct ranking *ranking = builder->ranking;
    struct row *row = find_row(builder, bucket->context, site);
    uint32_t member = profile_context(builder->profile, bucket->context)->event - row->section;
    if (row->last_path == ranking->paths.count)
        return;
    row->last_path = (uint32_t)ranking->paths.count;
    row_weights_add(&row->weights[member], weights);
    if (ranking->options.trees && !member)
        vec_push(&row->visits, (struct row_visit){row->last_path - 1, depth});
}

/* Takes a bucket whose leaf and stack are of sites. */
static void add_bucket(struct builder *builder, const struct bucket *bucket, const u32_vec *sites)
{
    struct ranking *ranking = builder->ranking;
    if (needs_parents(&ranking->options)) {
        const char *parent = parent_find(&builder->parents, &ranking->sites, sites);
        if (!parent && ranking->options.parent.is_required)
            return;
        builder->parent = intern_text_id(&ranking->texts, parent ?: "[other]");
    }
    uint32_t event = profile_context(builder->profile, bucket->context)->event;
    struct row_weights own = weights_of_bucket(builder, bucket);
    struct row_weights of_caller = {
        .total = own.total, .total_undivided = own.total_undivided, .variance = own.variance};
    row_weights_add(vec_slot(&ranking->sums, event), &own);
    struct ranking_path path = {.length = (uint32_t)sites->count, .weight = bucket->weight};
    if (ranking->options.trees && sites->count)
        path.sites = arena_copy(&ranking->arena, sites->items, sites->count * sizeof *sites->items);
    vec_push(&ranking->paths, path);

    visit(builder, bucket, bucket->leaf, WHOLE_PATH, &own);
    for (uint32_t depth = path.length; ranking->options.totals && depth--;) {
        const struct site *site = ranking_site(ranking, sites->items[depth]);
        if (site->label != &label_truncated || ranking_sorts_by(&ranking->options, SORT_SYMBOL))
            visit(builder, bucket, sites->items[depth], depth, &of_caller);
    }
}

static uint32_t number_leaf(const struct builder *builder, const struct frame_sites *sites,
                            uint32_t frame)
{
    const uint32_t *start = &sites->starts.items[frame];
    if (start[1] - start[0] == 1) /* it has no inlined calls */
        return sites->numbers.items[*start];
    struct site leaf = site_of_leaf(builder->profile, frame);
    return number_site(builder->ranking, &leaf);
}

/* The profile's buckets with sites for frames, and as one where they then look alike. */
static bucket_vec merge_buckets(const struct builder *builder, const struct site_stacks *stacks)
{
    struct index numbers = {0};
    bucket_vec merged = {0};
    vec_for_each (bucket, &builder->profile->buckets) {
        struct bucket of_sites = {.context = bucket->context,
                                  .leaf = number_leaf(builder, &stacks->frames, bucket->leaf),
                                  .stack = stacks->by_stack.items[bucket->stack]};
        *vec_slot(&builder->ranking->site_offsets, of_sites.leaf) =
            builder->profile->frames.items[bucket->leaf].offset;
        uint32_t number = buckets_number(&merged, &numbers, of_sites);
        weight_add(&merged.items[number].weight, bucket->weight);
        merged.items[number].variance += bucket->variance;
    }
    index_free(&numbers);
    return merged;
}

static void note_offsets(struct ranking *ranking, const struct profile *profile,
                         const struct frame_sites *sites)
{
    for (size_t frame = 0; frame < profile->frames.count; frame++)
        for (uint32_t at = sites->starts.items[frame]; at < sites->starts.items[frame + 1]; at++)
            *vec_slot(&ranking->site_offsets, sites->numbers.items[at]) =
                profile->frames.items[frame].offset;
}

static int compare_contexts(const void *left, const void *right)
{
    return COMPARE(((const struct bucket *)left)->context, ((const struct bucket *)right)->context);
}

/* One context after the other, so that each site's last row is mostly the right one. */
static void add_buckets(struct builder *builder, bucket_vec *buckets,
                        const struct stack_table *stacks)
{
    u32_vec sites = {0};
    vec_sort(buckets, compare_contexts);
    vec_for_each (bucket, buckets) {
        sites.count = 0;
        stack_table_list(stacks, bucket->stack, &sites);
        add_bucket(builder, bucket, &sites);
    }
    vec_free(&sites);
}

static uint32_t depth_of(const struct ranking *ranking, const struct row *row)
{
    if (!row->visits.count || row->visits.items->depth == WHOLE_PATH)
        return UINT32_MAX;
    return ranking->paths.items[row->visits.items->path].length - row->visits.items->depth;
}

/* A group's events count in their order. Of rows that weigh the same, callers come first. */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct ranking *ranking = context;
    const struct row *a = left;
    const struct row *b = right;
    int order = COMPARE(a->section, b->section);
    for (uint32_t member = 0; !order && member < a->member_count; member++)
        order = COMPARE(b->weights[member].total.value, a->weights[member].total.value);
    order = order ?: COMPARE(depth_of(ranking, a), depth_of(ranking, b));
    for (size_t column = 0; !order && column < ranking->options.key_count; column++)
        order =
            a->cells[column] == b->cells[column] ? 0 : strcmp(a->cells[column], b->cells[column]);
    return order;
}

void ranking_build(struct ranking *ranking, const struct profile *profile,
                   const struct ranking_options *options)
{
    const struct sample_source *source = profile->session->source;
    *ranking = (struct ranking){.options = *options, .metadata = source->metadata};
    struct builder builder = {.ranking = ranking,
                              .profile = profile,
                              .tasks = &source->tasks,
                              .text = output_to_memory()};
    struct site_stacks stacks;
    site_stacks_build(&stacks, profile, number_site, ranking);
    note_offsets(ranking, profile, &stacks.frames);
    bucket_vec buckets = merge_buckets(&builder, &stacks);
    parent_finder_init(&builder.parents, &options->parent);
    add_buckets(&builder, &buckets, &stacks.table);
    parent_finder_free(&builder.parents);
    vec_free(&buckets);
    site_stacks_free(&stacks);
    vec_free(&builder.last_rows);
    vec_free(&builder.rows_by_key);
    stack_table_free(&builder.keys);
    for (size_t i = 0; i < options->key_count; i++)
        vec_free(&builder.text_ids[i]);
    vec_free(&builder.text.buffer);
    if (ranking->rows.count)
        qsort_r(ranking->rows.items, ranking->rows.count, sizeof(struct row), compare_rows,
                ranking);
}

void ranking_tree(const struct ranking *ranking, const struct row *row, bool callers_first,
                  uint64_t least, struct call_tree *tree)
{
    vec_for_each (visit, &row->visits) {
        const struct ranking_path *path = &ranking->paths.items[visit->path];
        if (!path->length)
            continue;
        uint32_t start = visit->depth;
        if (start == WHOLE_PATH)
            start = callers_first ? path->length - 1 : 0;
        vec_push(&tree->paths, (struct call_path){path->sites + start,
                                                  callers_first ? start + 1 : path->length - start,
                                                  callers_first ? -1 : 1, path->weight});
    }
    call_tree_build(tree, least);
}

void ranking_free(struct ranking *ranking)
{
    vec_for_each (row, &ranking->rows)
        vec_free(&row->visits);
    vec_free(&ranking->rows);
    vec_free(&ranking->sums);
    interner_free(&ranking->sites);
    vec_free(&ranking->site_offsets);
    vec_free(&ranking->paths);
    interner_free(&ranking->texts);
    arena_free(&ranking->arena);
}
