#include "profile/flame.h"

#include "base/sort.h"
#include "base/text.h"
#include "profile/sites.h"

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
    struct profile profile;
    struct frame_sites sites;
    struct placement *placements; /* by stack */
    u32_vec pending;

    VEC(uint8_t) kinds;       /* by text */
    u32_vec nameless_texts;   /* plus one; by binary */
    struct stack_table paths; /* of texts */
    VEC(struct weighted_path) weights;
};

static uint32_t number_text(struct builder *builder, const char *text, enum flame_kind kind)
{
    uint32_t number = intern_text_id(&builder->flame->texts, text);
    if (number == builder->kinds.count)
        vec_push(&builder->kinds, kind);
    return number;
}

static uint32_t number_nameless_site(struct builder *builder, const struct site *site)
{
    char *text = nameless_site_label(site);
    uint32_t number = number_text(builder, text, FLAME_UNKNOWN);
    free(text);
    return number;
}

static uint32_t number_site(void *context, const struct site *site)
{
    struct builder *builder = context;
    if (site->function)
        return number_text(builder, site->function,
                           site->in_kernel    ? FLAME_KERNEL
                           : site->is_inlined ? FLAME_INLINED
                                              : FLAME_USER);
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
        builder->placements[stack] = (struct placement){bucket->context + 1, path};
    }
    return path;
}

static void weigh_paths(struct builder *builder, uint32_t event, enum weight_choice weight_choice)
{
    const struct profile *profile = &builder->profile;
    builder->placements = xcalloc_table(profile->stacks.nodes.count, sizeof *builder->placements);
    uint32_t *roots = xcalloc(profile->contexts.count, sizeof *roots); /* plus one */
    vec_for_each (bucket, &profile->buckets) {
        const struct context *context = profile_context(profile, bucket->context);
        uint64_t weight = weight_choice ? bucket->weight.period : bucket->weight.samples;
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
        each->path = frame_sites_push(&builder->sites, FRAME_TRUNCATED, paths, each->root);
        for (size_t i = DEPTH_LIMIT; i--;)
            each->path = stack_table_push(paths, each->path, labels->items[i]);
    }
    free(depths);
}

/* A path on its way to be a node. */
struct bud {
    uint64_t total;
    uint32_t parent, next_of_text;
    uint32_t first_child; /* a place among the nodes; the next bud's is where the children end */
    uint32_t children;    /* counted at first, and then again as they get their places */
};

struct buds {
    struct bud *all; /* by path, and one more */
    uint32_t *firsts_of_texts;
    uint32_t node_count;
};

/* Uses up the paths and their weights. */
static struct buds make_buds(struct builder *builder)
{
    size_t count = MAX(builder->paths.nodes.count, 1);
    struct bud *buds = xcalloc_table(count + 1, sizeof *buds);
    uint32_t *firsts = xcalloc(builder->kinds.count, sizeof *firsts);
    vec_for_each (each, &builder->weights)
        buds[each->path].total += each->weight;
    vec_free(&builder->weights);
    for (uint32_t i = (uint32_t)count; --i;) {
        struct stack_node path = builder->paths.nodes.items[i];
        if (!buds[i].total)
            continue;
        buds[i].parent = path.parent;
        buds[i].next_of_text = firsts[path.item];
        firsts[path.item] = i;
        buds[path.parent].total += buds[i].total;
        buds[path.parent].children++;
    }
    stack_table_free(&builder->paths);

    uint32_t node_count = 1;
    for (struct bud *bud = buds; bud <= buds + count; bud++) {
        bud->first_child = node_count;
        node_count += bud->children;
        bud->children = 0;
    }
    return (struct buds){buds, firsts, node_count};
}

static struct flame_node node_of(const struct bud *bud, uint32_t label)
{
    return (struct flame_node){label, bud->first_child, bud[1].first_child - bud->first_child,
                               bud->total};
}

/* Going through the texts by name, and giving each of their buds the next place among its
 * siblings, sorts all of them at once. */
static void grow_tree(struct flame *flame, struct builder *builder)
{
    struct buds buds = make_buds(builder);
    struct keyed *order = sort_texts(&flame->texts);
    struct flame_node *nodes = xcalloc_table(buds.node_count, sizeof *nodes);
    flame->nodes.items = nodes;
    flame->nodes.count = flame->nodes.capacity = buds.node_count;
    nodes[0] = node_of(buds.all, 0);
    struct flame_label *labels = vec_extend(&flame->labels, builder->kinds.count);
    for (uint32_t label = 0; label < flame->labels.count; label++) {
        uint32_t text = order[label].item;
        labels[label] =
            (struct flame_label){interned(&flame->texts, text), builder->kinds.items[text]};
        for (uint32_t i = buds.firsts_of_texts[text]; i; i = buds.all[i].next_of_text) {
            struct bud *parent = &buds.all[buds.all[i].parent];
            nodes[parent->first_child + parent->children++] = node_of(&buds.all[i], label);
        }
    }
    free(order);
    free(buds.firsts_of_texts);
    free(buds.all);
}

void flame_build(struct flame *flame, struct session *session)
{
    *flame = (struct flame){0};
    struct builder builder = {flame};
    profile_build(&builder.profile, session,
                  &(struct profile_options){.stacks = true, .comms = true});
    builder.sites = frame_sites_find(&builder.profile, session->symbols, number_site, &builder);

    const struct recorded_event *event = profile_first_event(&builder.profile, session);
    flame->event_name = event ? event->name : NULL;
    flame->unit = event && weights_give_time(&session->weights, event) ? "microsecond"
                  : session->weights.weight_choice > WEIGH_SAMPLES     ? "event"
                                                                       : "sample";
    weigh_paths(&builder, event ? event->index : 0, session->weights.weight_choice);
    profile_free(&builder.profile);
    shorten_deep_paths(&builder);
    stack_table_seal(&builder.paths);
    frame_sites_free(&builder.sites);
    grow_tree(flame, &builder);

    vec_free(&builder.pending);
    vec_free(&builder.kinds);
    vec_free(&builder.nameless_texts);
}

void flame_free(struct flame *flame)
{
    vec_free(&flame->nodes);
    vec_free(&flame->labels);
    interner_free(&flame->texts);
}
