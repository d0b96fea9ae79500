#include "regions/tracker.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#define TEXT_OF(number) #number
#define NUMBER(macro) TEXT_OF(macro)

struct open_call {
    const struct region *region;
    const struct region *innermost; /* another, after recursion by way of that one */
    uint64_t begin, paused_ns;
    uint32_t gaps;
    bool is_recursive; /* within a call of the same region, which has all that it counts */
};

struct tracked_thread {
    VEC(struct open_call) calls;
    VEC(struct reading) starts; /* each counter's, for each call */
    uint64_t ignored;           /* open calls that went past a limit */
    uint64_t time;              /* of its last mark */
    bool has_paused;
    struct reading at_pause[MARK_COUNTER_LIMIT];
};

static void complain(struct region_tracker *tracker, enum region_problem problem, const char *name)
{
    if (!tracker->problems[problem].count++)
        snprintf(tracker->problems[problem].first, sizeof tracker->problems[problem].first, "%s",
                 name);
}

static size_t switches_until(const struct region_tracker *tracker, uint64_t time)
{
    return vec_rank(&tracker->switches, time, time);
}

static bool is_paused_at(const struct region_tracker *tracker, uint64_t time)
{
    return switches_until(tracker, time) % 2 != tracker->starts_paused;
}

void region_tracker_switch(struct region_tracker *tracker, bool on, uint64_t time)
{
    if (is_paused_at(tracker, UINT64_MAX) == on)
        vec_push(&tracker->switches, (struct region_switch){time});
}

static void log_step(struct region_tracker *tracker, const struct mark *mark, const char *name)
{
    if (tracker->records)
        region_log_add(&tracker->log,
                       &(struct region_step){
                           .pid = mark->pid, .tid = mark->tid, .time = mark->time, .name = name},
                       tracker->records);
}

static void add_difference(struct reading *sum, const struct reading *to,
                           const struct reading *from)
{
    sum->value += to->value - from->value;
    sum->enabled += to->enabled - from->enabled;
    sum->running += to->running - from->running;
}

/* What a thread does between its own pause and its resumption is left out of its open calls. */
static void skip_pause(struct region_tracker *tracker, struct tracked_thread *thread,
                       const struct mark *mark)
{
    size_t count = tracker->counters->count;
    if (thread->has_paused) {
        vec_for_each (call, &thread->calls)
            call->paused_ns += mark->time - thread->time;
        for (size_t i = 0; count && i < thread->starts.count; i++)
            add_difference(&thread->starts.items[i], &mark->readings[i % count],
                           &thread->at_pause[i % count]);
    }
    thread->has_paused = mark->kind == MARK_PAUSE ||
                         (mark->kind != MARK_RESUME && is_paused_at(tracker, mark->time));
    if (thread->has_paused)
        memcpy(thread->at_pause, mark->readings, count * sizeof *mark->readings);
}

/* Returns NULL, with a complaint, for one that is past a limit. */
static const struct region *region_within(struct region_tracker *tracker,
                                          const struct region *parent, const struct mark *mark)
{
    struct regions *regions = tracker->table ? &tracker->table->regions : &tracker->own_regions;
    for (const struct region *outer = parent; mark->is_call && outer; outer = outer->parent)
        if (text_equal(outer->name, mark->name))
            return outer;
    bool too_deep = parent && parent->depth + 1 == REGION_DEPTH_LIMIT;
    const struct region *region = regions_child(regions, parent, mark->name);
    if (!region && !too_deep && regions->all.count < REGION_LIMIT)
        region = regions_add(regions, parent, mark->name);
    if (!region)
        complain(tracker, too_deep ? REGION_TOO_DEEP : REGION_TOO_MANY, mark->name);
    return region;
}

static const struct region *innermost_region(const struct tracked_thread *thread)
{
    return thread->calls.count ? vec_last(&thread->calls).innermost : NULL;
}

static void begin(struct region_tracker *tracker, struct tracked_thread *thread,
                  const struct mark *mark)
{
    const struct region *parent = innermost_region(thread);
    const struct region *region = thread->ignored ? NULL : region_within(tracker, parent, mark);
    if (mark->name_was_cut)
        complain(tracker, REGION_LONG_NAME, mark->name);
    if (!region) {
        thread->ignored++;
        return;
    }
    bool is_recursive = parent && region->depth <= parent->depth;
    vec_push(&thread->calls, (struct open_call){region, is_recursive ? parent : region, mark->time,
                                                .gaps = mark->gaps, is_recursive});
    vec_append(&thread->starts, mark->readings, tracker->counters->count);
    if (!is_recursive)
        log_step(tracker, mark, region->name);
}

static void add_counts(struct region_tracker *tracker, struct region_totals *totals,
                       const struct reading *starts, const struct mark *mark, bool is_whole)
{
    for (size_t i = 0; i < tracker->counters->count; i++) {
        const struct reading *now = &mark->readings[i];
        struct reading *sum = vec_slot(&totals->counts, tracker->counters->all[i].event);
        if (is_whole && now->enabled && now->value >= starts[i].value) {
            add_difference(sum, now, &starts[i]);
        } else {
            /* The counts are then scaled up from the other calls, as for a multiplexed counter. */
            sum->enabled += now->enabled - MIN(starts[i].enabled, now->enabled);
            tracker->missed_counts = true;
        }
    }
}

static void count_call(struct region_tracker *tracker, const struct tracked_thread *thread,
                       const struct mark *mark)
{
    const struct open_call *call = &vec_last(&thread->calls);
    if (is_paused_at(tracker, call->begin) &&
        switches_until(tracker, call->begin) == switches_until(tracker, mark->time))
        return;
    if (tracker->on_call)
        tracker->on_call(tracker->context, &(struct region_call){.region = call->region,
                                                                 .pid = mark->pid,
                                                                 .tid = mark->tid,
                                                                 .begin = call->begin,
                                                                 .end = mark->time});
    if (!tracker->table)
        return;
    struct region_totals *totals = vec_slot(&tracker->table->totals, call->region->index);
    uint64_t duration = mark->time - call->begin - call->paused_ns;
    totals->region = call->region;
    totals->calls++;
    if (mark->kind != MARK_END)
        return;
    vec_push(&totals->durations, duration);
    if (call->is_recursive)
        return;
    totals->total_ns += duration;
    if (tracker->counters->count)
        add_counts(tracker, totals,
                   thread->starts.items + thread->starts.count - tracker->counters->count, mark,
                   mark->gaps == call->gaps);
}

static void pop(struct region_tracker *tracker, struct tracked_thread *thread,
                const struct mark *mark)
{
    if (!vec_last(&thread->calls).is_recursive)
        log_step(tracker, mark, NULL);
    thread->calls.count--;
    thread->starts.count -= tracker->counters->count;
}

/* Such a call counts as one, but has neither a duration nor counts. */
static void abandon(struct region_tracker *tracker, struct tracked_thread *thread, struct mark mark,
                    enum region_problem problem)
{
    mark.kind = MARK_LEFT;
    if (problem != REGION_PROBLEM_COUNT)
        complain(tracker, problem, vec_last(&thread->calls).region->path);
    count_call(tracker, thread, &mark);
    pop(tracker, thread, &mark);
}

static void end(struct region_tracker *tracker, struct tracked_thread *thread,
                const struct mark *mark)
{
    size_t depth = thread->calls.count;
    while (depth && !text_equal(thread->calls.items[depth - 1].region->name, mark->name))
        depth--;
    if (!depth) {
        complain(tracker, REGION_UNMATCHED, mark->name);
        return;
    }
    while (thread->calls.count > depth)
        abandon(tracker, thread, *mark, REGION_UNENDED);
    count_call(tracker, thread, mark);
    pop(tracker, thread, mark);
}

static void free_thread(struct tracked_thread *thread)
{
    vec_free(&thread->calls);
    vec_free(&thread->starts);
    free(thread);
}

void region_tracker_add(struct region_tracker *tracker, const struct mark *given)
{
    struct tracked_thread *thread = map_get(&tracker->threads, (uint32_t)given->tid).pointer;
    if (!thread) {
        thread = xcalloc(1, sizeof *thread);
        map_put_pointer(&tracker->threads, (uint32_t)given->tid, thread);
    }
    struct mark mark = *given;
    mark.time = MAX(mark.time, thread->time);
    mark.name = mark.name && *mark.name ? mark.name : "[unnamed]";
    if (mark.readings && (thread->has_paused || mark.kind == MARK_PAUSE))
        skip_pause(tracker, thread, &mark);
    thread->time = mark.time;

    if (mark.kind == MARK_BEGIN) {
        begin(tracker, thread, &mark);
    } else if ((mark.kind == MARK_END || mark.kind == MARK_LEFT) && thread->ignored) {
        thread->ignored--;
    } else if (mark.kind == MARK_END) {
        end(tracker, thread, &mark);
    } else if (mark.kind == MARK_LEFT && thread->calls.count) {
        abandon(tracker, thread, mark, REGION_PROBLEM_COUNT);
    } else if (mark.kind == MARK_GONE) {
        while (thread->calls.count)
            abandon(tracker, thread, mark, REGION_OPEN_AT_EXIT);
        map_remove(&tracker->threads, (uint32_t)mark.tid);
        free_thread(thread);
    }
}

void region_tracker_flush(struct region_tracker *tracker)
{
    if (tracker->records)
        region_log_flush(&tracker->log, tracker->records);
}

void region_tracker_note_problems(const struct region_tracker *tracker, const struct notes *notes)
{
    static const char *const texts[REGION_PROBLEM_COUNT] = {
        [REGION_UNMATCHED] =
            "has an unmatched end, which was ignored: a region must end in the thread that began it",
        [REGION_UNENDED] =
            "was still open when the region around it ended, so that call has no duration and no counts",
        [REGION_OPEN_AT_EXIT] =
            "was still open at exit, so that call has no duration and no counts",
        [REGION_LONG_NAME] = "had a name that was too long, and was cut to the limit of " NUMBER(
            MARK_NAME_LIMIT) " bytes",
        [REGION_TOO_DEEP] = "was left out: regions nest only " NUMBER(REGION_DEPTH_LIMIT) " deep",
        [REGION_TOO_MANY] = "was left out: the table of " NUMBER(REGION_LIMIT) " regions is full",
    };
    for (size_t i = 0; i < REGION_PROBLEM_COUNT; i++) {
        uint64_t count = tracker->problems[i].count;
        if (count == 1)
            note(notes, "warning: region '%s' %s", tracker->problems[i].first, texts[i]);
        else if (count)
            note(notes, "warning: region '%s' %s (the first of %" PRIu64 " such cases)",
                 tracker->problems[i].first, texts[i], count);
    }
}

void region_tracker_free(struct region_tracker *tracker)
{
    map_for_each (entry, &tracker->threads)
        free_thread(entry->value.pointer);
    map_free(&tracker->threads);
    vec_free(&tracker->switches);
    regions_free(&tracker->own_regions);
    region_log_writer_free(&tracker->log);
}
