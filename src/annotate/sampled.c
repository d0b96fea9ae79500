#include "annotate/sampled.h"

#include "base/text.h"
#include "profile/sites.h"
#include "symbols/qualifiers.h"
#include "symbols/shorten.h"

static bool has_name(const struct profile *profile, uint32_t frame, const char *name)
{
    for (uint32_t level = 0; name && level < profile_names(profile, frame)->count; level++) {
        struct site site = site_at(profile, frame, level);
        if (text_equal(site.function, name) || text_equal(site.unique_name, name) ||
            function_is_called(site.source, name) || can_be_shortened_to(site.function, name))
            return true;
    }
    return !name;
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct sampled_function *a = left;
    const struct sampled_function *b = right;
    return COMPARE(b->weight.value, a->weight.value) ?: COMPARE(b->total.value, a->total.value) ?: strcmp(a->name, b->name);
}

static void keep_only(sampled_function_vec *functions, const struct map *wanted)
{
    size_t kept = 0;
    for (size_t i = 0; i < functions->count; i++) {
        if (map_get(wanted, i).number)
            functions->items[kept++] = functions->items[i];
        else
            vec_free(&functions->items[i].hits);
    }
    functions->count = kept;
}

struct finder {
    const struct profile *profile;
    const struct function_query *query;
    sampled_function_vec functions;
    struct interner numbers;
    struct map wanted;

    /* A recursive function counts once for a stack. */
    struct map counted_frames, counted_functions; /* the last bucket that each was in */
};

/* Returns the number of its function plus one, or 0 if it is not of interest. */
static uint32_t add_hit(struct finder *finder, uint32_t at, struct weight weight,
                        struct weight total)
{
    const struct profile *profile = finder->profile;
    const struct frame *frame = &profile->frames.items[at];
    if (!frame->binary || (finder->query->binary && frame->binary != finder->query->binary))
        return 0;
    const struct names *names = profile_names(profile, at);
    if (!names_outer(names)->function)
        return 0;
    const char *name = site_of_leaf(profile, at).function;
    bool has_offsets = !frame->binary->is_several_builds && !frame->binary->lacks_offsets &&
                       !binary_is_source(frame->binary);
    uint64_t key[] = {frame->binary->id, (uintptr_t)name,
                      has_offsets ? frame->offset - names->distance : 0};
    uint32_t number = intern(&finder->numbers, key, sizeof key);
    struct sampled_function *function = vec_slot(&finder->functions, number);
    function->binary = frame->binary;
    function->name = name;
    vec_push(&function->hits,
             (struct sampled_offset){
                 .offset = frame->offset, .names = frame->names, .weight = weight, .total = total});
    weight_add(&function->weight, weight);
    if ((weight.samples || finder->query->name) && has_name(profile, at, finder->query->name))
        map_put_number(&finder->wanted, number, true);
    return number + 1;
}

static bool is_first_in(struct map *counted, uint64_t key, const struct bucket *bucket)
{
    bool is_first = map_get(counted, key).pointer != bucket;
    map_put_pointer(counted, key, bucket);
    return is_first;
}

static void add_total(struct finder *finder, uint32_t frame, const struct bucket *bucket)
{
    if (finder->profile->frames.items[frame].kind != FRAME_INTERPRETED ||
        !is_first_in(&finder->counted_frames, frame, bucket))
        return;
    uint32_t number = add_hit(finder, frame, (struct weight){0}, bucket->weight);
    if (number && is_first_in(&finder->counted_functions, number, bucket))
        weight_add(&finder->functions.items[number - 1].total, bucket->weight);
}

sampled_function_vec sampled_functions_find(const struct profile *profile,
                                            const struct function_query *query)
{
    struct finder finder = {.profile = profile, .query = query};
    const struct stack_node *nodes = profile->stacks.nodes.items;
    bool has_interpreted = false;
    profile_name_functions(profile);
    vec_for_each (frame, &profile->frames)
        has_interpreted |= frame->kind == FRAME_INTERPRETED;
    vec_for_each (bucket, &profile->buckets) {
        if (profile_context(profile, bucket->context)->event != query->event)
            continue;
        add_hit(&finder, bucket->leaf, bucket->weight, (struct weight){0});
        add_total(&finder, bucket->leaf, bucket);
        for (uint32_t stack = bucket->stack; has_interpreted && stack; stack = nodes[stack].parent)
            add_total(&finder, nodes[stack].item, bucket);
    }
    keep_only(&finder.functions, &finder.wanted);
    vec_sort(&finder.functions, compare_heaviest_first);
    map_free(&finder.wanted);
    map_free(&finder.counted_frames);
    map_free(&finder.counted_functions);
    interner_free(&finder.numbers);
    return finder.functions;
}

void sampled_functions_free(sampled_function_vec *functions)
{
    vec_for_each (function, functions)
        vec_free(&function->hits);
    vec_free(functions);
}
