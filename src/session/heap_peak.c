#include "session/heap_peak.h"

#define FOLDS 8
/* A block that was this sure to be sampled adds no noise. It is in no fold, and all folds see it.
 */
#define SURE_CHANCE 0.9f

struct summit {
    double height;
    size_t changes; /* that lead to it */
};

/* Taken in turns, the folds would rise and fall together. A sure block gets FOLDS. */
static void choose_folds(struct heap *heap)
{
    for (size_t i = 0; i < heap->blocks.count; i++) {
        struct heap_block *block = &heap->blocks.items[i];
        block->fold = block->chance >= SURE_CHANCE ? FOLDS : checksum(&i, sizeof i) % FOLDS;
    }
}

/* Of equal heights the last counts, for the fold itself may have grown until then. */
static void find_summits(struct heap *heap, struct summit *summits)
{
    uint64_t sums[FOLDS + 1] = {0};
    uint64_t in_folds = 0;
    heap_replay(heap, 0, false);
    for (size_t i = 0; i < heap->changes.count; i++) {
        const struct heap_change *change = &heap->changes.items[i];
        size_t own = heap->blocks.items[change->block].fold;
        uint64_t growth =
            heap->blocks.items[change->block].is_chosen ? heap_apply(heap, change) : 0;
        sums[own] += growth;
        in_folds += own < FOLDS ? growth : 0;
        if (i + 1 < heap->changes.count && change[1].time == change->time)
            continue;
        for (size_t fold = 0; fold < FOLDS; fold++) {
            double height =
                (double)sums[FOLDS] + (double)(in_folds - sums[fold]) * FOLDS / (FOLDS - 1);
            if (height >= summits[fold].height)
                summits[fold] = (struct summit){.height = height, .changes = i + 1};
        }
    }
}

static void take_summits(struct heap *heap, const struct summit *summits)
{
    for (size_t fold = 0; fold < FOLDS; fold++) {
        heap_replay(heap, summits[fold].changes, false);
        vec_for_each (block, &heap->blocks)
            block->peak += block->fold == FOLDS  ? block->live
                           : block->fold == fold ? FOLDS * block->live
                                                 : 0;
    }
    vec_for_each (block, &heap->blocks)
        block->peak /= FOLDS;
}

/* Up to where the last process ends. */
static size_t changes_before_end(const struct heap *heap)
{
    size_t count = heap->changes.count;
    while (count && heap->changes.items[count - 1].kind == HEAP_ABANDONED &&
           heap->changes.items[count - 1].time == vec_last(&heap->changes).time)
        count--;
    return count;
}

/* The peak of a heap that only grows is its end, which no sample has chosen either. */
static bool take_end_if_higher(struct heap *heap)
{
    uint64_t at_end = 0;
    uint64_t at_peak = 0;
    heap_replay(heap, changes_before_end(heap), false);
    vec_for_each (block, &heap->blocks) {
        at_end += block->is_chosen ? block->live : 0;
        at_peak += block->is_chosen ? block->peak : 0;
    }
    if (at_end <= at_peak)
        return false;
    vec_for_each (block, &heap->blocks)
        block->peak = block->live;
    return true;
}

void heap_find_peak(struct heap *heap)
{
    struct summit summits[FOLDS] = {0};
    choose_folds(heap);
    find_summits(heap, summits);
    take_summits(heap, summits);
    size_t changes = take_end_if_higher(heap) ? changes_before_end(heap) : summits->changes;
    heap->peak_time = changes ? heap->changes.items[changes - 1].time : heap->first_time;
}
