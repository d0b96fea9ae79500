#include "profile/flame.h"

#include "base/sort.h"
#include "base/text.h"
#include "profile/sites.h"

/* Views walk the tree by recursion, and inlined calls can multiply a stack's depth. */
#define DEPTH_LIMIT 10000

static uint32_t number_label(struct flame *flame, const char *text, enum flame_kind kind)
{
    uint32_t number = intern_text_id(&flame->labels, text);
    if (number == flame->kinds.count)
        vec_push(&flame->kinds, kind);
    return number;
}

static uint32_t number_site(void *context, const struct site *site)
{
    struct flame *flame = context;
    if (site->function)
        return number_label(flame, site->function,
                            site->in_kernel    ? FLAME_KERNEL
                            : site->is_inlined ? FLAME_INLINED
                                               : FLAME_USER);
    char *label = nameless_site_label(site);
    uint32_t number = number_label(flame, label, FLAME_UNKNOWN);
    free(label);
    return number;
}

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
    struct profile profile;
    struct frame_sites sites;
    struct placement *placements; /* by stack */
    u32_vec pending;

    struct stack_table paths; /* of labels */
    VEC(struct weighted_path) weights;
};

static uint32_t root_for(struct builder *builder, const struct context *context)
{
    const char *thread = *context->comm ? context->comm : "[unnamed]";
    if (text_equal(thread, FOLDED_NAME))
        return 0;
    return stack_table_push(&builder->paths, 0, number_label(builder->flame, thread, FLAME_THREAD));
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
        builder->placements[stack] = (struct placement){bucket->context + 1, path};
    }
    return path;
}

static void weigh_paths(struct builder *builder, uint32_t event, enum weighing weighing)
{
    const struct profile *profile = &builder->profile;
    builder->placements = xcalloc(profile->stacks.nodes.count, sizeof *builder->placements);
    const struct context *last_context = NULL;
    uint32_t root = 0;
    vec_for_each (bucket, &profile->buckets) {
        const struct context *context = profile_context(profile, bucket->context);
        uint64_t weight = weighing ? bucket->weight.period : bucket->weight.samples;
        if (context->event != event || !weight)
            continue;
        root = context == last_context ? root : root_for(builder, context);
        last_context = context;
        vec_push(&builder->weights,
                 (struct weighted_path){path_for(builder, bucket, root), root, weight});
    }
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
        each->path = frame_sites_push(&builder->sites, FRAME_TRUNCATED, paths, each->root);
        for (size_t i = DEPTH_LIMIT; i--;)
            each->path = stack_table_push(paths, each->path, labels->items[i]);
    }
    free(depths);
}

/* Each label has a list of its nodes at first. Going through those backwards by name, and putting
 * each node before its siblings, sorts all of them at once. */
static void link_in_order(struct flame *flame, const struct stack_node *paths)
{
    struct flame_node *nodes = flame->nodes.items;
    size_t label_count = flame->labels.values.count;
    uint32_t *lists = xcalloc(label_count, sizeof *lists);
    for (uint32_t i = 1; i < flame->nodes.count; i++) {
        nodes[i].label = paths[i].item;
        nodes[i].next_sibling = lists[paths[i].item];
        if (nodes[i].total)
            lists[paths[i].item] = i;
    }
    struct keyed *labels = sort_texts(&flame->labels);
    for (size_t i = label_count; i--;) {
        for (uint32_t node = lists[labels[i].item], next; node; node = next) {
            next = nodes[node].next_sibling;
            nodes[node].next_sibling = nodes[paths[node].parent].first_child;
            nodes[paths[node].parent].first_child = node;
        }
    }
    free(labels);
    free(lists);
}

static void grow_tree(struct flame *flame, const struct builder *builder)
{
    const struct stack_node *paths = builder->paths.nodes.items;
    struct flame_node *nodes = vec_extend(&flame->nodes, MAX(builder->paths.nodes.count, 1));
    vec_for_each (each, &builder->weights)
        nodes[each->path].total += each->weight;
    for (size_t i = flame->nodes.count; --i;)
        nodes[paths[i].parent].total += nodes[i].total;
    link_in_order(flame, paths);
}

void flame_build(struct flame *flame, struct session *session)
{
    *flame = (struct flame){0};
    struct builder builder = {flame};
    profile_build(&builder.profile, session,
                  &(struct profile_options){.stacks = true, .comms = true});
    builder.sites = frame_sites_find(&builder.profile, session->symbols, number_site, flame);

    const struct recorded_event *event = profile_first_event(&builder.profile, session);
    flame->event_name = event ? event->name : NULL;
    flame->unit = event && scales_give_time(&session->scales, event) ? "microsecond"
                  : session->scales.weighing > WEIGH_SAMPLES         ? "event"
                                                                     : "sample";
    weigh_paths(&builder, event ? event->index : 0, session->scales.weighing);
    profile_free(&builder.profile);
    shorten_deep_paths(&builder);
    grow_tree(flame, &builder);

    frame_sites_free(&builder.sites);
    vec_free(&builder.pending);
    stack_table_free(&builder.paths);
    vec_free(&builder.weights);
}

void flame_free(struct flame *flame)
{
    vec_free(&flame->nodes);
    interner_free(&flame->labels);
    vec_free(&flame->kinds);
}
