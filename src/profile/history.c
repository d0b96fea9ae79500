#include "profile/history.h"

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/feature.h"

struct builder {
    struct history *history;
    uint32_t origin;
    /* Of the current source. A merge does not pass on its inputs' intervals. */
    struct regions regions;
    struct map tracks_by_thread; /* + 1 */
    uint64_t modified;
};

static uint32_t number_track(struct builder *builder, int32_t pid, int32_t tid, const char *name)
{
    struct history *history = builder->history;
    uint64_t key = key_pair((uint32_t)pid, (uint32_t)tid);
    uint64_t known = map_get(&builder->tracks_by_thread, key).number;
    if (!known) {
        vec_push(&history->tracks,
                 (struct track){name, pid, tid, (uint32_t)history->sources.count - 1});
        map_put_number(&builder->tracks_by_thread, key, known = history->tracks.count);
    }
    history->tracks.items[known - 1].name = name;
    return (uint32_t)known - 1;
}

static bool is_chosen_region(const struct filter *filter, const char *path)
{
    vec_for_each (name, &filter->regions.values)
        if (region_path_has(path, (const char *)name->data))
            return true;
    return !filter->regions.values.count;
}

static void add_spans(struct builder *builder, const struct region_thread *thread)
{
    struct history *history = builder->history;
    struct session *session = history->session;
    struct source *source = &vec_last(&history->sources);
    const struct filter_options *chosen = &session->options.filter;
    uint64_t key = key_pair((uint32_t)thread->pid, (uint32_t)thread->tid);
    uint64_t known = map_get(&builder->tracks_by_thread, key).number;
    if (!known && (chosen->pids.count || chosen->tids.count || chosen->comms.count))
        return;
    uint32_t track =
        known ? (uint32_t)known - 1
              : number_track(builder, thread->pid, thread->tid,
                             tasks_thread(&session->tasks, thread->pid, thread->tid)->name);

    vec_for_each (interval, &thread->intervals) {
        const char *path = builder->regions.all.items[interval->region]->path;
        struct span span = {interval->begin, interval->end, track};
        if (chosen->times) {
            span.begin = MAX(span.begin, source->first);
            span.end = MIN(span.end, source->last);
        }
        if (span.begin > span.end || !is_chosen_region(&session->filter, path))
            continue;
        span.region = intern_text_id(&history->regions, path);
        vec_push(&history->spans, span);
        source->first = MIN(source->first, span.begin);
        source->last = MAX(source->last, span.end == REGION_NEVER_ENDED ? span.begin : span.end);
    }
}

/* A recording that does not relate its clock to the date ended when it was last written. */
static uint64_t find_wall_clock(const struct source *source, uint64_t modified)
{
    struct cursor clock = feature_cursor(source->about, FEATURE_CLOCK_DATA);
    cursor_take(&clock, 8); /* the version and the clock's id */
    uint64_t offset = cursor_u64(&clock);
    offset -= cursor_u64(&clock);
    return clock.failed ? (modified ?: clock_ns(CLOCK_REALTIME)) - source->last : offset;
}

static void end_source(struct builder *builder)
{
    struct history *history = builder->history;
    if (!history->sources.count)
        return;
    struct source *source = &vec_last(&history->sources);
    size_t first_span = history->spans.count;
    vec_for_each (thread, &builder->regions.threads)
        add_spans(builder, thread);
    for (size_t i = first_span; i < history->spans.count; i++)
        history->spans.items[i].end = MIN(history->spans.items[i].end, source->last);
    source->first = MIN(source->first, source->last);
    source->to_wall_clock = find_wall_clock(source, builder->modified);
    regions_free(&builder->regions);
    map_free(&builder->tracks_by_thread);
    *builder = (struct builder){history};
}

static void begin_source(struct builder *builder, const struct origin *origin)
{
    static const enum feature kept[] = {
        FEATURE_HOSTNAME,        FEATURE_OS_RELEASE,   FEATURE_ARCH,         FEATURE_CPU_COUNT,
        FEATURE_CPU_DESCRIPTION, FEATURE_COMMAND_LINE, FEATURE_TOTAL_MEMORY, FEATURE_CLOCK_DATA};
    end_source(builder);
    struct metadata *about = xcalloc(1, sizeof *about);
    vec_push(&builder->history->sources, (struct source){origin->name, about, .first = UINT64_MAX});
    builder->origin = origin->number;
    if (!origin->metadata)
        return;
    about->swapped = origin->metadata->swapped;
    about->modified = origin->metadata->modified;
    builder->modified = (uint64_t)about->modified * NS_PER_S;
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (origin->metadata->features[kept[i]].data)
            feature_load(about, kept[i], origin->metadata->features[kept[i]]);
}

static void add_moment(void *context, struct session *session, uint32_t bucket)
{
    struct builder *builder = context;
    struct history *history = builder->history;
    const struct sample *sample = &session->record->sample;
    const struct thread *thread = session->thread;
    if (!history->sources.count || session->origin.number != builder->origin)
        begin_source(builder, &session->origin);
    if (session->origin.metadata)
        regions_load(&builder->regions, session->origin.metadata);

    struct source *source = &vec_last(&history->sources);
    struct moment moment = {
        .time = sample->time ?: source->last + session->count * NS_PER_US,
        .period = sample->period,
        .weight = {session->count, session->weight},
        .bucket = bucket,
        .track = number_track(builder, thread->pid, thread->tid, thread->name),
        .region = session->region ? intern_text_id(&history->regions, session->region->path) : 0,
        .cpu = sample->cpu,
        .wait = session->wait,
    };
    vec_push(&history->moments, moment);
    uint64_t length = moment.wait ? MIN(moment.period, moment.time) : 0;
    source->has_times |= sample->time != 0;
    source->first = MIN(source->first, sample->time ? moment.time - length : 0);
    source->last = MAX(source->last, moment.time);
}

void history_build(struct history *history, struct session *session)
{
    *history = (struct history){session};
    intern_text(&history->regions, "");
    struct builder builder = {history};
    profile_build(&history->profile, session,
                  &(struct profile_options){
                      .stacks = true, .comms = true, .on_sample = add_moment, .context = &builder});
    if (!session->merge) {
        if (!history->sources.count)
            begin_source(&builder, &session->origin);
        regions_load(&builder.regions, session->metadata);
        vec_last(&history->sources).has_times |= builder.regions.threads.count > 0;
    }
    end_source(&builder);
    functions_build(&history->functions, &history->profile, session->symbols);
}

void history_free(struct history *history)
{
    vec_for_each (source, &history->sources) {
        metadata_free(source->about);
        free(source->about);
    }
    vec_free(&history->sources);
    profile_free(&history->profile);
    functions_free(&history->functions);
    vec_free(&history->tracks);
    interner_free(&history->regions);
    vec_free(&history->moments);
    vec_free(&history->spans);
}

moments_by_track history_split(const struct history *history, const struct recorded_event *event)
{
    moments_by_track split = {0};
    (void)vec_extend(&split, history->tracks.count);
    vec_for_each (moment, &history->moments)
        if (moment_event(history, moment) == event)
            vec_push(&split.items[moment->track], (uint32_t)(moment - history->moments.items));
    return split;
}

void history_split_free(moments_by_track *split)
{
    vec_for_each (numbers, split)
        vec_free(numbers);
    vec_free(split);
}

enum weight_unit history_unit(const struct history *history, const struct recorded_event *event)
{
    const struct weights *weights = &history->session->weights;
    if (weights->weight_choice == WEIGH_SAMPLES || text_equal(event->name, FOLDED_EVENT))
        return UNIT_SAMPLES;
    if (weights_give_time(weights, event))
        return UNIT_MICROSECONDS;
    return event_counts_nanoseconds(event) ? UNIT_NANOSECONDS : UNIT_EVENTS;
}
