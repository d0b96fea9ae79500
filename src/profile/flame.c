#include "profile/flame.h"

#include "base/escape.h"
#include "base/text.h"
#include "profile/builder.h"
#include "profile/sites.h"
#include "session/folded_source.h"

/* Views walk the tree by recursion, and inlined calls can multiply a stack's depth. */
#define DEPTH_LIMIT 10000

/* Where a stack of the profile was last put. Its thread is mostly the same the next time. */
struct placement {
    uint32_t context; /* plus one */
    uint32_t path;
};

struct weighted_path {
    uint32_t path, root;
    uint64_t weight;
};

struct builder {
    struct flame *flame;
    bool is_folded;
    struct output escaped;
    struct profile profile;
    struct frame_sites sites;
    struct placement *placements; /* by stack */
    u32_vec pending;

    u32_vec shorter_texts;    /* plus one; by text: a unique name's form without the binary */
    u32_vec nameless_texts;   /* plus one; by binary */
    struct stack_table paths; /* of texts */
    VEC(struct weighted_path) weights;
};

static uint32_t number_text(struct builder *builder, const char *text, enum flame_kind kind)
{
    struct flame *flame = builder->flame;
    if (builder->is_folded) {
        builder->escaped.buffer.count = 0;
        put_escaped(&builder->escaped, text, ESCAPE_FOLDED);
        text = output_text(&builder->escaped);
    }
    uint32_t number = intern_text_id(&flame->texts, text);
    if (number == flame->labels.count)
        vec_push(&flame->labels, (struct flame_label){interned(&flame->texts, number), kind});
    return number;
}

static uint32_t number_nameless_site(struct builder *builder, const struct site *site)
{
    char *text = nameless_site_label(site);
    uint32_t number = number_text(builder, text, FLAME_UNKNOWN);
    free(text);
    return number;
}

static uint32_t number_function(struct builder *builder, const struct site *site)
{
    enum flame_kind kind = site->in_kernel    ? FLAME_KERNEL
                           : site->label      ? FLAME_UNKNOWN
                           : site->is_inlined ? FLAME_INLINED
                                              : FLAME_USER;
    uint32_t number = number_text(builder, site->unique_name, kind);
    if (site->function != site->unique_name && !binary_is_source(site->binary))
        *vec_slot(&builder->shorter_texts, number) = number_text(builder, site->function, kind) + 1;
    return number;
}

static uint32_t number_site(void *context, const struct site *site)
{
    struct builder *builder = context;
    if (site->function)
        return number_function(builder, site);
    if (!site->binary)
        return number_nameless_site(builder, site);
    uint32_t *known = vec_slot(&builder->nameless_texts, site->binary->id);
    *known = *known ?: number_nameless_site(builder, site) + 1;
    return *known - 1;
}

static uint32_t root_for(struct builder *builder, const struct context *context)
{
    const char *thread = *context->comm ? context->comm : "[unnamed]";
    if (text_equal(thread, FOLDED_NAME))
        return 0;
    return stack_table_push(&builder->paths, 0, number_text(builder, thread, FLAME_THREAD));
}

static uint32_t path_for(struct builder *builder, const struct bucket *bucket, uint32_t root)
{
    const struct stack_node *stacks = builder->profile.stacks.nodes.items;
    uint32_t stack = bucket->stack;
    for (; stack && builder->placements[stack].context != bucket->context + 1;
         stack = stacks[stack].parent)
        vec_push(&builder->pending, stack);
    uint32_t path = stack ? builder->placements[stack].path : root;
    while (builder->pending.count) {
        stack = builder->pending.items[--builder->pending.count];
        path = frame_sites_push(&builder->sites, stacks[stack].item, &builder->paths, path);
        builder->placements[stack] =
            (struct placement){.context = bucket->context + 1, .path = path};
    }
    return path;
}

static void weigh_paths(struct builder *builder, uint32_t event)
{
    const struct profile *profile = &builder->profile;
    builder->placements = xcalloc_table(profile->stacks.nodes.count, sizeof *builder->placements);
    uint32_t *roots = xcalloc(profile->contexts.count, sizeof *roots); /* plus one */
    vec_for_each (bucket, &profile->buckets) {
        const struct context *context = profile_context(profile, bucket->context);
        uint64_t weight = weights_single(&profile->session->weights, event, bucket->weight);
        if (context->event != event || !weight)
            continue;
        roots[bucket->context] = roots[bucket->context] ?: root_for(builder, context) + 1;
        uint32_t root = roots[bucket->context] - 1;
        vec_push(&builder->weights,
                 (struct weighted_path){path_for(builder, bucket, root), root, weight});
    }
    free(roots);
    free(builder->placements);
}

/* Such a path keeps its inner end. */
static void shorten_deep_paths(struct builder *builder)
{
    struct stack_table *paths = &builder->paths;
    uint32_t *depths = xcalloc(paths->nodes.count, sizeof *depths);
    for (size_t i = 1; i < paths->nodes.count; i++)
        depths[i] = depths[paths->nodes.items[i].parent] + 1;
    u32_vec *labels = &builder->pending;
    vec_for_each (each, &builder->weights) {
        if (depths[each->path] - depths[each->root] <= DEPTH_LIMIT)
            continue;
        labels->count = 0;
        stack_table_list(paths, each->path, labels);
        each->path = frame_sites_push(&builder->sites, TRUNCATED_FRAME, paths, each->root);
        for (size_t i = DEPTH_LIMIT; i--;)
            each->path = stack_table_push(paths, each->path, labels->items[i]);
    }
    free(depths);
}

static int compare_by_name(const void *left, const void *right, void *context)
{
    const struct flame *flame = context;
    const struct flame_node *a = &flame->nodes.items[*(const uint32_t *)left];
    const struct flame_node *b = &flame->nodes.items[*(const uint32_t *)right];
    return strcmp(flame->labels.items[a->label].text, flame->labels.items[b->label].text);
}

static uint32_t shorter_text(const struct builder *builder, uint32_t text)
{
    const u32_vec *shorter = &builder->shorter_texts;
    return text < shorter->count && shorter->items[text] ? shorter->items[text] - 1 : text;
}

/* Functions of two binaries need telling apart only where they have one caller. */
static void shorten_labels(const struct builder *builder, const u32_vec *siblings)
{
    struct flame_node *nodes = builder->flame->nodes.items;
    bool can_shorten = false;
    vec_for_each (node, siblings)
        can_shorten |= shorter_text(builder, nodes[*node].label) != nodes[*node].label;
    if (!can_shorten)
        return;
    struct map uses = {0};
    vec_for_each (node, siblings) {
        uint32_t text = shorter_text(builder, nodes[*node].label);
        map_put_number(&uses, text, map_get(&uses, text).number + 1);
    }
    vec_for_each (node, siblings) {
        uint32_t text = shorter_text(builder, nodes[*node].label);
        if (map_get(&uses, text).number == 1)
            nodes[*node].label = text;
    }
    map_free(&uses);
}

static void arrange_children(struct builder *builder, struct flame_node *parent)
{
    struct flame *flame = builder->flame;
    struct flame_node *nodes = flame->nodes.items;
    u32_vec *children = &builder->pending;
    if (!parent->first_child)
        return;
    if (!nodes[parent->first_child].next_sibling) {
        nodes[parent->first_child].label = shorter_text(builder, nodes[parent->first_child].label);
        return;
    }
    children->count = 0;
    for (uint32_t child = parent->first_child; child; child = nodes[child].next_sibling)
        vec_push(children, child);
    shorten_labels(builder, children);
    qsort_r(children->items, children->count, sizeof *children->items, compare_by_name, flame);
    parent->first_child = 0;
    while (children->count) {
        uint32_t child = children->items[--children->count];
        nodes[child].next_sibling = parent->first_child;
        parent->first_child = child;
    }
}

/* Each path becomes the node of its number. A path's number is above its parent's, so going
 * backwards meets each node after all its children. */
static void grow_tree(struct flame *flame, struct builder *builder)
{
    size_t count = MAX(builder->paths.nodes.count, 1);
    struct flame_node *nodes = xcalloc_table(count, sizeof *nodes);
    flame->nodes.items = nodes;
    flame->nodes.count = flame->nodes.capacity = count;
    vec_for_each (each, &builder->weights)
        nodes[each->path].total += each->weight;
    for (uint32_t i = (uint32_t)count; --i;) {
        struct stack_node path = builder->paths.nodes.items[i];
        if (!nodes[i].total)
            continue;
        arrange_children(builder, &nodes[i]);
        nodes[i].label = path.item;
        nodes[i].next_sibling = nodes[path.parent].first_child;
        nodes[path.parent].first_child = i;
        nodes[path.parent].total += nodes[i].total;
    }
    arrange_children(builder, nodes);
}

static const char *unit_name(enum unit unit)
{
    static const char *const names[] = {
        [UNIT_SAMPLES] = "sample",    [UNIT_EVENTS] = "event",
        [UNIT_NANOSECONDS] = "event", [UNIT_MICROSECONDS] = "microsecond",
        [UNIT_BYTES] = "byte",        [UNIT_ALLOCATIONS] = "allocation"};
    return names[unit];
}

static void build(struct flame *flame, struct session *session, bool is_folded)
{
    *flame = (struct flame){.unit = unit_name(UNIT_SAMPLES)};
    struct builder builder = {
        .flame = flame, .is_folded = is_folded, .escaped = output_to_memory()};
    profile_build(&builder.profile, session,
                  &(struct profile_options){.stacks = true, .comms = true});
    builder.sites = frame_sites_find(&builder.profile, number_site, &builder);

    const struct recorded_event *event = profile_first_event(&builder.profile);
    if (event) {
        flame->event_name = session_value_type(session, event->index).name;
        flame->unit = unit_name(weights_single_unit(&session->weights, event->index));
        weigh_paths(&builder, event->index);
    }
    profile_free(&builder.profile);
    shorten_deep_paths(&builder);
    stack_table_seal(&builder.paths);
    frame_sites_free(&builder.sites);
    grow_tree(flame, &builder);

    stack_table_free(&builder.paths);
    vec_free(&builder.weights);
    vec_free(&builder.pending);
    vec_free(&builder.nameless_texts);
    vec_free(&builder.shorter_texts);
    vec_free(&builder.escaped.buffer);
}

void flame_build(struct flame *flame, struct session *session)
{
    build(flame, session, false);
}

void flame_build_folded(struct flame *flame, struct session *session)
{
    build(flame, session, true);
}

void flame_free(struct flame *flame)
{
    vec_free(&flame->nodes);
    vec_free(&flame->labels);
    interner_free(&flame->texts);
}
