#include "profile/history.h"

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/feature.h"
#include "profile/builder.h"

struct builder {
    struct history *history;
    uint32_t origin;
    /* Of the current input. A merge does not pass on its inputs' intervals. */
    struct regions regions;
    struct map tracks_by_thread; /* + 1 */
    uint64_t modified;
    blame_vec blames; /* of the latest sample */
};

static uint32_t number_track(struct builder *builder, int32_t pid, int32_t tid, const char *name)
{
    struct history *history = builder->history;
    uint64_t key = key_pair((uint32_t)pid, (uint32_t)tid);
    uint64_t known = map_get(&builder->tracks_by_thread, key).number;
    if (!known) {
        vec_push(
            &history->tracks,
            (struct track){.pid = pid, .tid = tid, .input = (uint32_t)history->inputs.count - 1});
        map_put_number(&builder->tracks_by_thread, key, known = history->tracks.count);
    }
    struct track *track = &history->tracks.items[known - 1];
    if (track->name != name) {
        const struct thread *leader = tasks_peek(&history->session->source->tasks, pid);
        track->name = name;
        track->process_name = leader && leader->has_name ? leader->name : NULL;
    }
    return (uint32_t)known - 1;
}

static uint32_t number_region(struct history *history, const struct region *region)
{
    return region ? regions_adopt(&history->regions, region)->index + 1 : 0;
}

static void add_spans(struct builder *builder, const struct region_thread *thread)
{
    struct history *history = builder->history;
    struct session *session = history->session;
    struct history_input *input = &vec_last(&history->inputs);
    const struct filter_options *chosen = &session->options.filter;
    uint64_t key = key_pair((uint32_t)thread->pid, (uint32_t)thread->tid);
    uint64_t known = map_get(&builder->tracks_by_thread, key).number;
    if (!known && (chosen->pids.count || chosen->tids.count || chosen->comms.count))
        return;
    uint32_t track =
        known ? (uint32_t)known - 1
              : number_track(builder, thread->pid, thread->tid,
                             tasks_thread(&session->source->tasks, thread->pid, thread->tid)->name);

    vec_for_each (interval, &thread->intervals) {
        const struct region *region = builder->regions.all.items[interval->region];
        struct span span = {.begin = interval->begin, .end = interval->end, .track = track};
        if (chosen->times) {
            span.begin = MAX(span.begin, input->first);
            span.end = MIN(span.end, input->last);
        }
        if (span.begin > span.end || !filter_covers_region(&session->filter, region))
            continue;
        span.region = number_region(history, region);
        vec_push(&history->spans, span);
        input->first = MIN(input->first, span.begin);
        input->last = MAX(input->last, span.end == REGION_NEVER_ENDED ? span.begin : span.end);
    }
}

/* A recording that does not relate its clock to the date ended when it was last written. */
static uint64_t find_wall_clock(const struct history_input *input, uint64_t modified)
{
    struct cursor clock = feature_cursor(input->about, FEATURE_CLOCK_DATA);
    cursor_take(&clock, 8); /* the version and the clock's id */
    uint64_t offset = cursor_u64(&clock);
    offset -= cursor_u64(&clock);
    return clock.failed ? (modified ?: clock_ns(CLOCK_REALTIME)) - input->last : offset;
}

static void end_input(struct builder *builder)
{
    struct history *history = builder->history;
    if (!history->inputs.count)
        return;
    struct history_input *input = &vec_last(&history->inputs);
    /* A heap is still held after its last sample. */
    if (history->blocks.count && !session_is_merge(history->session))
        input->last = MAX(input->last, history->session->heap.last_time);
    size_t first_span = history->spans.count;
    vec_for_each (thread, &builder->regions.threads)
        add_spans(builder, thread);
    for (size_t i = first_span; i < history->spans.count; i++)
        history->spans.items[i].end = MIN(history->spans.items[i].end, input->last);
    input->first = MIN(input->first, input->last);
    const struct filter *filter = &history->session->filter;
    process_tree_add(&history->processes,
                     &(struct process_tree_input){.processes = input->processes,
                                                  .number = (uint32_t)history->inputs.count - 1,
                                                  .first = input->first,
                                                  .last = input->last,
                                                  .is_filtered = filter->drops_samples ||
                                                                 filter->hides_samples});
    input->to_wall_clock = find_wall_clock(input, builder->modified);
    regions_free(&builder->regions);
    map_free(&builder->tracks_by_thread);
    vec_free(&builder->blames);
    *builder = (struct builder){.history = history};
}

static void begin_input(struct builder *builder, const struct origin *origin)
{
    static const enum feature kept[] = {
        FEATURE_HOSTNAME,        FEATURE_OS_RELEASE,   FEATURE_ARCH,         FEATURE_CPU_COUNT,
        FEATURE_CPU_DESCRIPTION, FEATURE_COMMAND_LINE, FEATURE_TOTAL_MEMORY, FEATURE_CLOCK_DATA};
    end_input(builder);
    struct metadata *about = xcalloc(1, sizeof *about);
    vec_push(&builder->history->inputs, (struct history_input){.name = origin->name,
                                                               .processes = origin->processes,
                                                               .about = about,
                                                               .first = UINT64_MAX});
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

static void add_block(struct history *history, const struct resolved_sample *sample)
{
    vec_push(&history->blocks,
             (struct history_block){.sample = (uint32_t)history->samples.count,
                                    .number = heap_block_number(&history->session->heap, sample),
                                    .live = sample->values[VALUE_LIVE],
                                    .peak = sample->values[VALUE_PEAK],
                                    .allocated = sample->values[VALUE_ALLOCATED],
                                    .allocations = sample->values[VALUE_ALLOCATIONS],
                                    .objects = heap_objects(sample),
                                    .doubt = heap_variance(sample, 1)});
}

static void add_waiting(struct builder *builder, const struct resolved_sample *sample)
{
    struct history *history = builder->history;
    struct session *session = history->session;
    uint32_t number = (uint32_t)history->samples.count;
    if (sample->state != THREAD_RUNNING && !sample->values[VALUE_BLAME]) {
        struct wait_details details = session_wait_details(sample);
        vec_push(&history->waits,
                 (struct history_wait){.sample = number,
                                       .deadlocked_with = details.deadlocked_with,
                                       .length = details.length,
                                       .cause = cause_label(&session->causes, details.cause)});
    }
    session_find_blames(session, sample, &builder->blames);
    vec_for_each (blame, &builder->blames)
        vec_push(&history->blames, (struct history_blame){.sample = number, .blame = *blame});
}

static void add_sample(void *context, const struct resolved_sample *sample, uint32_t bucket)
{
    struct builder *builder = context;
    struct history *history = builder->history;
    const struct thread *thread = sample->thread;
    if (!history->inputs.count || sample->origin->number != builder->origin)
        begin_input(builder, sample->origin);
    if (sample->origin->metadata)
        regions_load(&builder->regions, sample->origin->metadata);

    if (sample->record && event_is_heap(sample->event))
        add_block(history, sample);
    add_waiting(builder, sample);
    process_tree_count(&history->processes, history->session, sample);
    struct history_input *input = &vec_last(&history->inputs);
    /* What has no time, such as one of perf's sums of waits, follows what came before. */
    uint64_t end = sample->end ?: input->last + sample->values[VALUE_SAMPLES] * NS_PER_US;
    vec_push(&history->samples,
             (struct history_sample){
                 .begin = sample->end ? sample->begin : end,
                 .end = end,
                 .period = sample->values[VALUE_PERIOD],
                 .weight = session_weigh(history->session, sample),
                 .bucket = bucket,
                 .track = number_track(builder, thread->pid, thread->tid, thread->name),
                 .region = number_region(history, sample->region),
                 .cpu = sample->cpu,
                 .state = sample->state,
             });
    input->has_times |= sample->end != 0;
    if (sample->end || !input->has_times)
        input->first = MIN(input->first, sample->begin);
    input->last = MAX(input->last, end);
}

void history_build(struct history *history, struct session *session)
{
    *history = (struct history){.session = session};
    struct builder builder = {.history = history};
    session_follow_processes(session);
    profile_build(&history->profile, session,
                  &(struct profile_options){
                      .stacks = true, .comms = true, .on_sample = add_sample, .context = &builder});
    if (!session_is_merge(session)) {
        if (!history->inputs.count)
            begin_input(&builder, session->source->origins.items[0]);
        regions_load(&builder.regions, session->source->metadata);
        vec_last(&history->inputs).has_times |= builder.regions.threads.count > 0;
    }
    end_input(&builder);
    functions_build(&history->functions, &history->profile);
}

void history_free(struct history *history)
{
    vec_for_each (input, &history->inputs) {
        metadata_free(input->about);
        free(input->about);
    }
    vec_free(&history->inputs);
    profile_free(&history->profile);
    functions_free(&history->functions);
    vec_free(&history->tracks);
    process_tree_free(&history->processes);
    regions_free(&history->regions);
    vec_free(&history->samples);
    vec_free(&history->blocks);
    vec_free(&history->waits);
    vec_free(&history->blames);
    vec_free(&history->spans);
}

samples_by_track history_split(const struct history *history, const struct recorded_event *event)
{
    samples_by_track split = {0};
    (void)vec_extend(&split, history->tracks.count);
    vec_for_each (sample, &history->samples)
        if (sample_event(history, sample) == event)
            vec_push(&split.items[sample->track], (uint32_t)(sample - history->samples.items));
    return split;
}

void history_split_free(samples_by_track *split)
{
    vec_for_each (numbers, split)
        vec_free(numbers);
    vec_free(split);
}
