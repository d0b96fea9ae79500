#include "tui/zoom.h"

#include "tui/dialog.h"

struct thread_weight {
    const char *comm;
    int64_t tid;
    uint64_t period;
};

typedef VEC(struct thread_weight) thread_weight_vec;

struct profile zoom_apply(const struct zoom *zoom, const struct profile *profile)
{
    struct profile part = *profile;
    memset(&part.buckets, 0, sizeof part.buckets);
    vec_for_each (bucket, &profile->buckets) {
        const struct context *context = profile_context(profile, bucket->context);
        if (context->event == zoom->event &&
            (!zoom->comm || (context->comm == zoom->comm && context->tid == zoom->tid)) &&
            (!zoom->binary || profile->frames.items[bucket->leaf].binary == zoom->binary))
            vec_push(&part.buckets, *bucket);
    }
    return part;
}

bool zoom_next_event(struct zoom *zoom, const struct profile *profile)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        zoom->event = (uint32_t)((zoom->event + 1) % profile->events.count);
        if (profile->events.items[zoom->event].chosen.samples)
            return true;
    }
    return false;
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct thread_weight *a = left;
    const struct thread_weight *b = right;
    return COMPARE(b->period, a->period) ?: COMPARE(a->tid, b->tid);
}

static thread_weight_vec weigh_threads(const struct zoom *zoom, const struct profile *profile)
{
    struct profile part =
        zoom_apply(&(struct zoom){.event = zoom->event, .binary = zoom->binary}, profile);
    struct interner numbers = {0};
    thread_weight_vec threads = {0};
    vec_for_each (bucket, &part.buckets) {
        const struct context *context = profile_context(profile, bucket->context);
        struct thread_weight thread = {.comm = context->comm, .tid = context->tid};
        uint32_t number = intern(&numbers, &thread, sizeof thread);
        struct thread_weight *sum = vec_slot(&threads, number);
        thread.period = sum->period + bucket->weight.value;
        *sum = thread;
    }
    vec_sort(&threads, compare_heaviest_first);
    interner_free(&numbers);
    vec_free(&part.buckets);
    return threads;
}

bool zoom_choose_thread(struct zoom *zoom, const struct profile *profile, struct terminal *terminal,
                        const char *comm)
{
    thread_weight_vec threads = weigh_threads(zoom, profile);
    double percent = 100.0 / (double)MAX(profile->events.items[zoom->event].all.value, 1);
    struct arena arena = {0};
    text_vec items = {0};
    size_t choice = 0;
    vec_for_each (thread, &threads) {
        if (thread->comm == comm && threads.items[choice].comm != comm)
            choice = items.count;
        vec_push(&items, arena_printf(&arena, "%6.2f%%  %7d  %s", (double)thread->period * percent,
                                      (int)thread->tid, thread->comm));
    }
    bool chosen =
        threads.count && dialog_choose(terminal, "Zoom to which thread?", &items, &choice);
    if (chosen) {
        zoom->comm = threads.items[choice].comm;
        zoom->tid = (int32_t)threads.items[choice].tid;
    }
    vec_free(&items);
    arena_free(&arena);
    vec_free(&threads);
    return chosen;
}
