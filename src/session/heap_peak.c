#include "session/heap_peak.h"

#include <math.h>

#define FOLDS 8
/* A block that was this sure to be sampled adds no noise. It is in no fold.
 */
#define SURE_CHANCE 0.9f

/* What is held at one moment. */
struct level {
    double sums[FOLDS + 1]; /* by fold */
    double in_folds, variance;
};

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

/* Returns whether that was the last change of its moment. */
static bool advance(struct heap *heap, struct level *level, size_t index)
{
    const struct heap_change *change = &heap->changes.items[index];
    const struct heap_block *block = &heap->blocks.items[change->block];
    double growth = block->is_chosen ? (double)(int64_t)heap_apply(heap, change) : 0;
    level->sums[block->fold] += growth;
    level->in_folds += block->fold < FOLDS ? growth : 0;
    level->variance += block->fold < FOLDS ? growth * fabs(growth) * (1 - block->chance) : 0;
    return index + 1 == heap->changes.count || change[1].time != change->time;
}

static double deviation_of(const struct level *level)
{
    return sqrt(MAX(level->variance, 0));
}

/* The moment that is most surely high. Returns how many changes lead to it. */
static size_t find_likely_peak(struct heap *heap, struct level *at_peak)
{
    struct level level = {0};
    struct summit best = {0};
    heap_replay(heap, 0, false);
    for (size_t i = 0; i < heap->changes.count; i++) {
        if (!advance(heap, &level, i))
            continue;
        double least = level.sums[FOLDS] + level.in_folds - deviation_of(&level);
        if (least >= best.height) {
            best = (struct summit){.height = least, .changes = i + 1};
            *at_peak = level;
        }
    }
    return best.changes;
}

/* Only among moments whose sure blocks are much like the likely peak's, or the result would be a
 * mixture of several peaks. Of equal heights the last counts, for the fold itself may have grown
 * until then. */
static void find_summits(struct heap *heap, const struct level *likely, struct summit *summits)
{
    struct level level = {0};
    heap_replay(heap, 0, false);
    for (size_t i = 0; i < heap->changes.count; i++) {
        if (!advance(heap, &level, i) ||
            fabs(level.sums[FOLDS] - likely->sums[FOLDS]) > deviation_of(likely))
            continue;
        for (size_t fold = 0; fold < FOLDS; fold++) {
            double height = level.in_folds - level.sums[fold];
            if (height >= summits[fold].height)
                summits[fold] = (struct summit){.height = height, .changes = i + 1};
        }
    }
}

static void take_fold(struct heap *heap, size_t fold, size_t changes)
{
    heap_replay(heap, changes, false);
    vec_for_each (block, &heap->blocks)
        block->peak = block->fold == fold ? block->live : block->peak;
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
    struct level likely = {0};
    size_t changes = find_likely_peak(heap, &likely);
    find_summits(heap, &likely, summits);
    for (size_t fold = 0; fold <= FOLDS; fold++)
        take_fold(heap, fold, fold < FOLDS ? summits[fold].changes : changes);
    if (take_end_if_higher(heap))
        changes = changes_before_end(heap);
    heap->peak_time = changes ? heap->changes.items[changes - 1].time : heap->first_time;
}
