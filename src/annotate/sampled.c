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
    return COMPARE(b->weight.value, a->weight.value) ?: strcmp(a->name, b->name);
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

sampled_function_vec sampled_functions_find(const struct profile *profile,
                                            const struct function_query *query)
{
    sampled_function_vec functions = {0};
    struct interner numbers = {0};
    struct map wanted = {0};
    profile_name_functions(profile);
    vec_for_each (bucket, &profile->buckets) {
        const struct frame *frame = &profile->frames.items[bucket->leaf];
        if (profile_context(profile, bucket->context)->event != query->event || !frame->binary ||
            (query->binary && frame->binary != query->binary))
            continue;
        const struct names *names = profile_names(profile, bucket->leaf);
        if (!names_outer(names)->function)
            continue;
        const char *name = site_of_leaf(profile, bucket->leaf).function;
        bool has_offsets = !frame->binary->is_several_builds && !frame->binary->lacks_offsets;
        uint64_t key[] = {frame->binary->id, (uintptr_t)name,
                          has_offsets ? frame->offset - names->distance : 0};
        uint32_t number = intern(&numbers, key, sizeof key);
        struct sampled_function *function = vec_slot(&functions, number);
        function->binary = frame->binary;
        function->name = name;
        vec_push(&function->hits,
                 (struct sampled_offset){frame->offset, frame->names, bucket->weight});
        weight_add(&function->weight, bucket->weight);
        if (has_name(profile, bucket->leaf, query->name))
            map_put_number(&wanted, number, true);
    }
    keep_only(&functions, &wanted);
    vec_sort(&functions, compare_heaviest_first);
    map_free(&wanted);
    interner_free(&numbers);
    return functions;
}

void sampled_functions_free(sampled_function_vec *functions)
{
    vec_for_each (function, functions)
        vec_free(&function->hits);
    vec_free(functions);
}
