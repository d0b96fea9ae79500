#include "session/blame.h"

#include "base/clock.h"

/* Of one thread at one time. A real recording has one for each thing that others wait for. */
#define OPEN_ENTRY_LIMIT 1024

const struct frame_label *cause_label(struct cause_labels *labels, struct wait_cause cause)
{
    labels->scratch.count = 0;
    wait_cause_pack(&labels->scratch, cause);
    uint32_t id = intern(&labels->texts, labels->scratch.items, labels->scratch.count);
    if (id < labels->by_text.count)
        return labels->by_text.items[id];

    struct arena *arena = &labels->texts.arena;
    struct source_frame name = {.function =
                                    arena_printf(arena, "[%s%s%s]", wait_reason_name(cause.reason),
                                                 *cause.object ? " " : "", cause.object)};
    struct frame_label label = {
        .names = {.count = 1, .frames = arena_copy(arena, &name, sizeof name)},
        .binary_name = label_sleeping.binary_name,
        .in_kernel = true,
        .is_wait = true,
        .cause = {.reason = cause.reason, .object = arena_strdup(arena, cause.object)}};
    vec_push(&labels->by_text, arena_copy(arena, &label, sizeof label));
    return vec_last(&labels->by_text);
}

void cause_labels_free(struct cause_labels *labels)
{
    interner_free(&labels->texts);
    vec_free(&labels->by_text);
    vec_free(&labels->scratch);
}

struct pending_blame {
    int32_t tid;
    uint64_t begin, end;
    struct blame blame; /* in nanoseconds */
};

/* Of a thread's entries, those before `first_open` are past, and those from `next` on to come. */
struct blamed_thread {
    struct pending_blame *first_open, *next, *end;
};

static int by_thread_and_time(const void *one, const void *other)
{
    const struct pending_blame *a = one;
    const struct pending_blame *b = other;
    return COMPARE(a->tid, b->tid) ?: COMPARE(a->begin, b->begin) ?: COMPARE(a->end, b->end);
}

static void load(struct blame_ledger *ledger, struct cause_labels *labels,
                 const struct origin *origin)
{
    blame_ledger_free(ledger);
    ledger->origin = origin;
    vec_for_each (message, &origin->metadata->blame_logs) {
        struct blame_log_reader log = blame_log_open(*message);
        for (const struct blame_entry *entry; (entry = blame_log_next(&log));)
            vec_push(&ledger->entries,
                     (struct pending_blame){.tid = entry->tid,
                                            .begin = entry->begin,
                                            .end = entry->end,
                                            .blame = {.cause = cause_label(labels, entry->cause),
                                                      .is_holder_unknown = entry->is_holder_unknown,
                                                      .waiting = entry->waiting}});
        ledger->is_damaged |= log.cursor.failed;
    }
    vec_sort(&ledger->entries, by_thread_and_time);
    struct pending_blame *entries = ledger->entries.items;
    for (size_t first = 0, end = 0; first < ledger->entries.count; first = end) {
        while (end < ledger->entries.count && entries[end].tid == entries[first].tid)
            end++;
        struct blamed_thread thread = {
            .first_open = entries + first, .next = entries + first, .end = entries + end};
        map_put_pointer(&ledger->threads, (uint32_t)entries[first].tid,
                        xmemdup(&thread, sizeof thread));
    }
}

/* The sample's part of an entry. A wait is a span, and a sample of running code a point that stands
 * for its period. */
static double part_of(const struct pending_blame *entry, const struct resolved_sample *sample,
                      uint64_t begin)
{
    bool is_running = sample->state == THREAD_RUNNING;
    if (entry->begin > sample->end || (is_running && entry->blame.is_holder_unknown))
        return 0;
    if (entry->begin == entry->end)
        return is_running ? sample->record != NULL : entry->begin < sample->end;
    uint64_t covered = is_running ? sample->values[VALUE_TIME] * NS_PER_US
                                  : MIN(entry->end, sample->end) - MAX(entry->begin, begin);
    return (double)covered / (double)(entry->end - entry->begin);
}

static void add_blame(blame_vec *blames, struct blame blame, double part)
{
    double microseconds = part * (double)blame.waiting / NS_PER_US + 0.5;
    blame.waiting = (uint64_t)MIN(microseconds, (double)INT64_MAX / NS_PER_US);
    vec_for_each (known, blames) {
        if (known->cause == blame.cause && known->is_holder_unknown == blame.is_holder_unknown) {
            known->waiting += blame.waiting;
            return;
        }
    }
    if (blame.waiting)
        vec_push(blames, blame);
}

/* The period of a sampled wait reaches back further than the wait did. */
static uint64_t true_begin(const struct resolved_sample *sample)
{
    if (sample->state == THREAD_RUNNING || !sample->record)
        return sample->begin;
    const struct sample *wait = &sample->record->sample;
    return MIN(MAX(sample->begin, wait->time - MIN(wait->time, wait_details_of(wait).length)),
               sample->end);
}

void blame_ledger_find(struct blame_ledger *ledger, struct cause_labels *labels,
                       const struct resolved_sample *sample, blame_vec *blames)
{
    blames->count = 0;
    if (!sample->origin->metadata || !sample->origin->metadata->blame_logs.count ||
        !sample->values[VALUE_TIME])
        return;
    if (ledger->origin != sample->origin)
        load(ledger, labels, sample->origin);
    struct blamed_thread *thread = map_get(&ledger->threads, (uint32_t)sample->thread->tid).pointer;
    if (!thread)
        return;
    uint64_t begin = true_begin(sample);
    while (thread->next < thread->end && thread->next->begin <= sample->end)
        thread->next++;
    for (struct pending_blame *open = thread->first_open; open < thread->next; open++) {
        struct pending_blame entry = *open;
        if (entry.end >= begin)
            add_blame(blames, entry.blame, part_of(&entry, sample, begin));
        /* Time without samples comes a little out of order, so it closes no entry. */
        bool is_over =
            sample->record && entry.end < sample->end + (sample->state == THREAD_RUNNING);
        if (is_over || thread->next - thread->first_open > OPEN_ENTRY_LIMIT)
            *open = *thread->first_open++;
    }
}

void blame_ledger_free(struct blame_ledger *ledger)
{
    map_for_each (entry, &ledger->threads)
        free(entry->value.pointer);
    map_free(&ledger->threads);
    vec_free(&ledger->entries);
}
