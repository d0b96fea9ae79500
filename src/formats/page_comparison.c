#include "formats/page_comparison.h"

#include "base/text.h"
#include "formats/page.h"

static void put_inputs(struct json *json, const struct difference *difference)
{
    json_array(json, "inputs");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const struct difference_side *own = &difference->sides[side];
        json_object(json, NULL);
        json_string(json, "name", own->name);
        json_object(json, "facts");
        json_string(json, "Event", own->event);
        if (*own->quality.text)
            json_string(json, "Quality", own->quality.text);
        json_end(json);
        json_end(json);
    }
    json_end(json);
}

static void put_events_and_contexts(struct page *page, const struct difference *difference)
{
    struct json *json = &page->json;
    json_array(json, "events");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const struct difference_side *own = &difference->sides[side];
        page_put_event(page, (struct value_type){.name = own->event, .unit = own->unit}, 0);
    }
    json_end(json);
    json_array(json, "contexts");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        json_object(json, NULL);
        json_unsigned(json, "thread", 0);
        json_unsigned(json, "event", side);
        json_unsigned(json, "region", 0);
        json_end(json);
    }
    json_end(json);
}

static void put_comparison(struct json *json, const struct difference *difference,
                           const struct change_options *options, double least_percent)
{
    const struct difference_side *sides = difference->sides;
    json_object(json, "comparison");
    json_bool(json, "isAbsolute", options->is_absolute);
    json_bool(json, "withCallees", options->totals);
    json_bool(json, "isOfOneUnit", difference_is_of_one_unit(difference));
    json_double(json, "leastPercent", least_percent);
    json_array(json, "variances");
    if (sides[SIDE_OLD].is_heap || sides[SIDE_NEW].is_heap)
        vec_for_each (bucket, &difference->buckets)
            json_double(json, NULL, bucket->variance);
    json_end(json);
    json_array(json, "wholes");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        json_object(json, NULL);
        json_double(json, "typical", sides[side].typical);
        json_double(json, "sum", sides[side].whole.sum);
        json_double(json, "squares", sides[side].whole.squares);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

/* Lines differ between builds, so each function has one spot, which has its number and no line. */
static void put_functions_and_spots(struct page *page, const struct difference *difference)
{
    struct json *json = &page->json;
    uint32_t count = (uint32_t)difference->about.count;
    json_array(json, "functions");
    for (uint32_t i = 0; i < count; i++)
        page_put_function(page, &(struct function){.name = interned(&difference->names, i),
                                                   .binary = difference->about.items[i].binary,
                                                   .kind = difference->about.items[i].kind});
    json_end(json);
    json_array(json, "spots");
    for (uint32_t i = 0; i < count; i++) {
        json_array(json, NULL);
        json_unsigned(json, NULL, i);
        json_unsigned(json, NULL, 0);
        json_unsigned(json, NULL, 0);
        json_end(json);
    }
    json_end(json);
}

static void pack_samples(struct page *page, const struct difference *difference)
{
    pack_varint(&page->columns, difference->buckets.count);
    PACK_INDEXES(page, bucket, &difference->buckets, bucket->side);
    PACK_AMOUNTS(page, bucket, &difference->buckets, 0); /* time */
    PACK_AMOUNTS(page, bucket, &difference->buckets, 0); /* duration */
    PACK_INDEXES(page, bucket, &difference->buckets, bucket->stack);
    PACK_INDEXES(page, bucket, &difference->buckets, bucket->leaf);
    PACK_AMOUNTS(page, bucket, &difference->buckets, bucket->weight.samples);
    PACK_AMOUNTS(page, bucket, &difference->buckets, bucket->weight.value);
}

void print_comparison_page(struct output *out, const struct difference *difference,
                           const struct change_options *options, double least_percent,
                           const struct interner *warnings)
{
    char *title =
        xasprintf("%s → %s", difference->sides[SIDE_OLD].name, difference->sides[SIDE_NEW].name);
    struct page page;
    page_begin(&page, title);
    page_pack_stacks(&page, &difference->stacks);
    pack_samples(&page, difference);
    pack_varint(&page.columns, 0); /* spans */
    put_inputs(&page.json, difference);
    page_put_texts(&page, "warnings", warnings);
    put_events_and_contexts(&page, difference);
    put_comparison(&page.json, difference, options, least_percent);
    put_functions_and_spots(&page, difference);
    page_end(&page, out);
    free(title);
}
