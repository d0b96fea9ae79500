#include "profile/flame.h"

#include "base/text.h"
#include "profile/sites.h"

#define NO_THREAD UINT32_MAX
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

static void grow_tree(struct flame *flame, const struct profile *profile,
                      const struct site_stacks *stacks, uint32_t event, enum weighing weighing)
{
    struct map samples = {0}; /* by thread label and stack */
    vec_for_each (bucket, &profile->buckets) {
        const struct context *context = profile_context(profile, bucket->context);
        if (context->event != event)
            continue;
        const char *thread = *context->comm ? context->comm : "[unnamed]";
        uint64_t key = key_pair(
            text_equal(thread, FOLDED_NAME) ? NO_THREAD : number_label(flame, thread, FLAME_THREAD),
            stacks->by_stack.items[bucket->stack]);
        uint64_t weight = weighing ? bucket->weight.period : bucket->weight.samples;
        if (weight)
            map_put_number(&samples, key, map_get(&samples, key).number + weight);
    }

    struct arena arena = {0};
    u32_vec items = {0};
    map_for_each (entry, &samples) {
        items.count = 0;
        stack_table_list(&stacks->table, (uint32_t)entry->key, &items);
        if (items.count > DEPTH_LIMIT) {
            items.count = DEPTH_LIMIT;
            vec_push(&items, stacks->numbers.items[FRAME_TRUNCATED]);
        }
        if (entry->key >> 32 != NO_THREAD)
            vec_push(&items, (uint32_t)(entry->key >> 32));
        const uint32_t *copy = arena_copy(&arena, items.items, items.count * sizeof *items.items);
        vec_push(&flame->tree.paths,
                 (struct call_path){
                     copy + items.count - 1, (uint32_t)items.count, -1, {entry->value.number}});
    }
    call_tree_build(&flame->tree, 0);
    vec_free(&items);
    arena_free(&arena);
    map_free(&samples);
}

static int compare_by_label(const void *left, const void *right, void *flame)
{
    return strcmp(flame_label(flame, left), flame_label(flame, right));
}

void flame_build(struct flame *flame, struct session *session)
{
    struct profile profile;
    struct site_stacks stacks;
    *flame = (struct flame){0};
    profile_build(&profile, session, &(struct profile_options){.stacks = true, .comms = true});
    site_stacks_build(&stacks, &profile, session->symbols, number_site, flame);

    const struct recorded_event *event = profile_first_event(&profile, session);
    flame->event_name = event ? event->name : NULL;
    flame->unit = event && scales_give_time(&session->scales, event) ? "microsecond"
                  : session->scales.weighing > WEIGH_SAMPLES         ? "event"
                                                                     : "sample";
    grow_tree(flame, &profile, &stacks, event ? event->index : 0, session->scales.weighing);
    vec_for_each (node, &flame->tree.nodes)
        qsort_r(call_tree_child(&flame->tree, node, 0), node->child_count, sizeof *node,
                compare_by_label, flame);
    site_stacks_free(&stacks);
    profile_free(&profile);
}

void flame_free(struct flame *flame)
{
    call_tree_free(&flame->tree);
    interner_free(&flame->labels);
    vec_free(&flame->kinds);
}
