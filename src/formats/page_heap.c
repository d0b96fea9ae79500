#include "formats/page_heap.h"

#include "base/clock.h"

#define DOUBT_SCALE 1000000

struct shown_change {
    uint32_t block;
    struct heap_change change;
};

/* By enum value_index from VALUE_LIVE on, and then one that only the page has. */
static const struct heap_event {
    const char *weight, *name, *unit;
} events[] = {
    {.weight = "live", .name = "live heap", .unit = "bytes"},
    {.weight = "peak", .name = "peak heap", .unit = "bytes"},
    {.weight = "allocated", .name = "allocated bytes", .unit = "bytes"},
    {.weight = "allocations", .name = "allocations", .unit = "allocations"},
    {.weight = "held", .name = "live at the selection's end", .unit = "bytes"},
};

static void put_event(struct json *json, const struct heap_event *event)
{
    json_object(json, NULL);
    json_string(json, "name", event->name);
    json_string(json, "unit", event->unit);
    json_unsigned(json, "tick", 0);
    json_string(json, "heap", event->weight);
    json_end(json);
}

/* A merge has only the course of its last input. */
static bool has_course(const struct history *history)
{
    return history->inputs.count == 1 && history->session->heap.changes.count;
}

uint32_t page_put_heap_events(struct page *page, const struct history *history)
{
    if (!history->blocks.count)
        return 0;
    uint32_t event = profile_heap_event(&history->profile)->index;
    enum value_index chosen = weights_of(&history->session->weights, event)->value;
    uint32_t first = (value_is_of_heap(chosen) ? chosen : VALUE_ALLOCATED) - VALUE_LIVE;
    uint32_t count = COUNT_OF(events) - !has_course(history);
    put_event(&page->json, &events[first]);
    for (uint32_t i = 0; i < count; i++)
        if (i != first)
            put_event(&page->json, &events[i]);
    return count;
}

static uint64_t time_on_page(const struct history *history, uint64_t time)
{
    return (time - MIN(history->inputs.items->first, time)) / NS_PER_US;
}

static void pack_course(struct page *page, const struct history *history)
{
    const struct heap *heap = &history->session->heap;
    VEC(struct shown_change) changes = {0};
    VEC(struct resident_size) resident = {0};
    if (has_course(history)) {
        uint32_t *shown = xcalloc(heap->blocks.count + 1, sizeof *shown); /* plus one, by number */
        for (uint32_t i = 0; i < history->blocks.count; i++)
            shown[history->blocks.items[i].number] = i + 1;
        vec_for_each (change, &heap->changes)
            if (shown[change->block + 1])
                vec_push(&changes, (struct shown_change){.block = shown[change->block + 1] - 1,
                                                         .change = *change});
        free(shown);
        vec_append(&resident, heap->resident.items, heap->resident.count);
    }
    pack_varint(&page->columns, changes.count);
    PACK_AMOUNTS(page, each, &changes, each->block);
    PACK_AMOUNTS(page, each, &changes, time_on_page(history, each->change.time));
    PACK_AMOUNTS(page, each, &changes, each->change.bytes);
    PACK_INDEXES(page, each, &changes, each->change.kind != HEAP_ALLOCATED);
    pack_varint(&page->columns, resident.count);
    PACK_AMOUNTS(page, each, &resident, time_on_page(history, each->time));
    PACK_AMOUNTS(page, each, &resident, each->bytes);
    vec_free(&changes);
    vec_free(&resident);
}

void page_pack_heap(struct page *page, const struct history *history)
{
    if (!history->blocks.count)
        return;
    pack_varint(&page->columns, history->blocks.count);
    PACK_AMOUNTS(page, block, &history->blocks, block->sample);
    PACK_AMOUNTS(page, block, &history->blocks, block->live);
    PACK_AMOUNTS(page, block, &history->blocks, block->peak);
    PACK_AMOUNTS(page, block, &history->blocks, block->allocated);
    PACK_AMOUNTS(page, block, &history->blocks, block->allocations);
    PACK_AMOUNTS(page, block, &history->blocks, (uint64_t)(block->doubt * DOUBT_SCALE));
    pack_course(page, history);
}
