#include "session/session.h"

#include "perfdata/wait.h"
#include "session/file_source.h"
#include "session/folded_source.h"
#include "session/merge.h"
#include "session/parallelism.h"
#include "session/text_source.h"

static struct sample_source *open_input(struct source_options options, const char *path,
                                        struct error *error)
{
    byte_vec text = {0};
    options.input.path = path;
    options.input.text = &text;
    struct reader *reader = reader_open(&options.input, error);
    if (reader)
        return file_source_open(reader, &options, error);
    if (text.count)
        return text_source_open(text, &options, error);
    vec_free(&text);
    return NULL;
}

static struct sample_source *open_inputs(const struct session_options *options, struct error *error)
{
    struct sample_source *source = open_input(options->source, options->source.input.path, error);
    if (!source || !options->more_paths.count)
        return source;

    source_vec parts = {0};
    vec_push(&parts, source);
    for (size_t i = 0; source && i < options->more_paths.count; i++)
        vec_push(&parts, source = open_input(options->source, options->more_paths.items[i], error));
    if (source) {
        folded_share_scale(parts.items, parts.count);
        source = merge_open(&parts, &options->source, error);
    } else {
        vec_for_each (part, &parts)
            source_close(*part);
    }
    vec_free(&parts);
    return source;
}

bool session_open(struct session *session, const struct session_options *options,
                  struct error *error)
{
    return session_open_source(session, open_inputs(options, error), options, error);
}

static bool chooses_kind_of_core(const struct filter_options *filter)
{
    vec_for_each (list, &filter->events)
        if (strchr(*list, '/'))
            return true;
    return false;
}

bool session_open_source(struct session *session, struct sample_source *source,
                         const struct session_options *options, struct error *error)
{
    *session = (struct session){.options = *options, .source = source};
    if (!source || !filter_compile(&session->filter, &options->filter, source->metadata, error))
        return false;
    vec_for_each (origin, &source->origins) {
        if ((*origin)->lacks_pids && options->filter.pids.count)
            note(&source->notes,
                 WARNING_PREFIX "%s has one id for each sample, so --pid finds only a process's "
                                "first thread. Print it with 'perf script -F +pid'.",
                 (*origin)->name);
        if (filter_add_origin(&session->filter, &options->filter, *origin, error))
            continue;
        if (session_is_merge(session) && (*origin)->metadata)
            error_prepend(error, "%s: ", (*origin)->name);
        return false;
    }
    if (session_weighs_latency(session) && !session_check_parallelism(session, error))
        return false;
    session->has_heap = metadata_has_heap(source->metadata);
    return weights_init(&session->weights, options->weight, !chooses_kind_of_core(&options->filter),
                        source->metadata, error);
}

void session_follow_processes(struct session *session)
{
    vec_for_each (origin, &session->source->origins)
        if ((*origin)->processes)
            (*origin)->processes->are_followed = true;
}

bool session_check_parallelism(const struct session *session, struct error *error)
{
    vec_for_each (origin, &session->source->origins)
        if (!(*origin)->processes || !has_switch_records((*origin)->metadata))
            return fail(error,
                        "%s does not tell how many threads were running: record with --latency",
                        (*origin)->name);
    return true;
}

static bool take_next(struct session *session, struct resolved_sample *sample)
{
    if (!session->rest.origin)
        return source_next(session->source, sample);
    *sample = session->rest;
    session->rest.origin = NULL;
    return true;
}

static bool has_name(struct session *session, const struct frame *frame)
{
    return names_outer(frame_names(session->source->symbols, frame))->function;
}

static bool hides_places(const struct session_options *options)
{
    return options->hides_kernel || options->hides_user || options->hides_unresolved;
}

static bool is_in_hidden_place(struct session *session, const struct resolved_sample *sample)
{
    const struct session_options *options = &session->options;
    if (!hides_places(options))
        return false;
    struct frame leaf = session_leaf(session, sample);
    return (frame_in_kernel(&leaf) ? options->hides_kernel : options->hides_user) ||
           (options->hides_unresolved && !has_name(session, &leaf));
}

/* A weight that is given chooses between the heap and the rest, unless --event does. */
static bool weigh_heap(struct session *session, struct resolved_sample *sample)
{
    const struct session_options *options = &session->options;
    bool is_heap = sample->record && event_is_heap(sample->event);
    if (options->weight.is_given && !options->filter.events.count &&
        is_heap != value_is_of_heap(options->weight.value))
        return false;
    if (!is_heap)
        return true;
    if (session->heap.origin != sample->origin)
        heap_load(&session->heap, sample->origin,
                  &session->filter.times.items[sample->origin->number]);
    heap_weigh(&session->heap, sample);
    return options->keeps_freed || session_weigh(session, sample).value;
}

static bool take_chosen(struct session *session, struct resolved_sample *sample)
{
    struct filter *filter = &session->filter;
    if (!filter->drops_samples && !session->has_heap && !session->coverage &&
        !hides_places(&session->options))
        return source_next(session->source, sample);
    while (take_next(session, sample))
        if (filter_covers(filter, &session->source->regions, sample) &&
            (!session->coverage ||
             coverage_includes(*session->coverage, session->source, sample)) &&
            !is_in_hidden_place(session, sample) && filter_clip(filter, sample, &session->rest) &&
            (!session->has_heap || !sample->origin->metadata || weigh_heap(session, sample)))
            return true;
    return false;
}

static bool is_by_blame(const struct session *session)
{
    return session->options.weight.value == VALUE_BLAME;
}

static bool take_blamed(struct session *session, struct resolved_sample *sample)
{
    static const struct thread unknown = {.pid = -1, .tid = -1, .name = "[unknown]"};
    blame_vec *blames = &session->blames;
    blames->count -= blames->count > 0;
    while (!blames->count) {
        if (!take_chosen(session, &session->blamed))
            return false;
        blame_ledger_find(&session->ledger, &session->causes, &session->blamed, blames);
    }
    *sample = session->blamed;
    sample->values[VALUE_BLAME] = vec_last(blames).waiting;
    sample->maps_version = 0;
    if (vec_last(blames).is_holder_unknown)
        sample->thread = &unknown;
    return true;
}

static bool is_of_unknown_holder(const struct session *session)
{
    return session->blames.count && vec_last(&session->blames).is_holder_unknown;
}

bool session_next(struct session *session, struct resolved_sample *sample)
{
    return is_by_blame(session) ? take_blamed(session, sample) : take_chosen(session, sample);
}

bool session_next_recorded(struct session *session, struct resolved_sample *sample)
{
    while (session_next(session, sample))
        if (sample->record)
            return true;
    return false;
}

/* Folded text does not tell whether its outermost names are those of threads. */
static const char *thread_name_of(struct sample_source *source,
                                  const struct resolved_sample *sample)
{
    if (sample->origin->metadata)
        return sample->thread->name;
    return names_outer(vec_last(&source_stack(source, sample)->frames).names)->function;
}

bool session_shows(struct session *session, const struct resolved_sample *sample)
{
    struct filter *filter = &session->filter;
    struct sample_source *source = session->source;
    if (!filter->hides_samples)
        return true;
    if (!filter_shows_thread(filter, sample->thread, thread_name_of(source, sample)))
        return false;
    if (!filter->dsos.values.count && !filter->symbols.values.count)
        return true;
    struct frame leaf = session_leaf(session, sample);
    return filter_shows_frame(filter, source->symbols, &leaf);
}

struct frame session_leaf(struct session *session, const struct resolved_sample *sample)
{
    if (is_of_unknown_holder(session))
        return label_frame(&label_unknown_holder);
    if (session->coverage && coverage_hides_stack(*session->coverage, sample))
        return label_frame(&label_kernel);
    return source_leaf(session->source, sample);
}

static void drop_nameless_frames(struct session *session, struct stack *stack)
{
    size_t count = 0;
    vec_for_each (frame, &stack->frames)
        if (has_name(session, frame))
            stack->frames.items[count++] = *frame;
    stack->frames.count = MAX(count, 1);
    stack->kept = 0;
}

struct wait_details session_wait_details(const struct resolved_sample *sample)
{
    const struct sample *stored = sample->record ? &sample->record->sample : NULL;
    struct wait_details details =
        wait_details_of(stored ?: &(struct sample){.period = sample->values[VALUE_PERIOD]});
    if (sample->state == THREAD_PREEMPTED)
        details.cause.reason = WAIT_CPU;
    else if (stored && stored->misc & WAIT_MISC_GIL)
        details.cause = (struct wait_cause){.reason = WAIT_GIL, .object = ""};
    return details;
}

void session_find_blames(struct session *session, const struct resolved_sample *sample,
                         blame_vec *blames)
{
    blames->count = 0;
    if (is_by_blame(session))
        vec_push(blames, vec_last(&session->blames));
    else
        blame_ledger_find(&session->ledger, &session->causes, sample, blames);
}

/* What a thread sleeps for goes below [sleeping], and what it keeps others waiting for below all.
 */
static void add_causes(struct session *session, const struct resolved_sample *sample,
                       struct stack *stack)
{
    frame_vec *frames = &stack->frames;
    if (is_of_unknown_holder(session)) {
        frames->items[0] = label_frame(&label_unknown_holder);
        frames->count = 1;
        stack->end = STACK_WHOLE;
    } else if (frame_label(frames->items) == &label_sleeping) {
        struct wait_cause cause = session_wait_details(sample).cause;
        if (cause.reason) {
            stack_add_innermost(stack, frames->items[0]);
            frames->items[1] = label_frame(cause_label(&session->causes, cause));
        }
    }
    if (session->blames.count) {
        vec_push(frames, label_frame(vec_last(&session->blames).cause));
        stack->kept = 0;
    }
}

const struct stack *session_stack(struct session *session, const struct resolved_sample *sample,
                                  struct truncation *truncation)
{
    struct stack *stack =
        source_stack(session->source, is_by_blame(session) ? &session->blamed : sample);
    if (session->coverage)
        coverage_trim_stack(*session->coverage, sample, stack);
    *truncation = (struct truncation){.end = stack->end, .binary = vec_last(&stack->frames).binary};
    if (sample->state != THREAD_RUNNING || is_by_blame(session))
        add_causes(session, sample, stack);
    if (session->options.hides_unresolved)
        drop_nameless_frames(session, stack);
    size_t limit = (size_t)session->options.max_stack;
    if (limit && stack->frames.count > limit) {
        stack->frames.count = limit;
        stack->kept = 0;
        stack->end = STACK_TOO_DEEP;
    }
    return stack;
}

bool session_check(struct session *session, struct error *error)
{
    struct sample_source *source = session->source;
    quality_note(&session->quality, source->symbols, &source->notes);
    if (session->filter.has_dropped_sums)
        note(&source->notes, WARNING_PREFIX
             "--time leaves out the waits that perf added up, for they have no time.");
    return source_check(source, error) &&
           (!session->ledger.is_damaged ||
            fail(error, "%s is damaged where it lists the blame for waits", source->name)) &&
           (!session->heap.is_damaged ||
            fail(error, "%s is damaged where it lists frees", source->name)) &&
           (session_is_merge(session) ||
            filter_check_regions(&session->filter, &source->regions, error));
}

void session_close(struct session *session)
{
    quality_free(&session->quality);
    heap_free(&session->heap);
    blame_ledger_free(&session->ledger);
    cause_labels_free(&session->causes);
    vec_free(&session->blames);
    weights_free(&session->weights);
    filter_free(&session->filter);
    source_close(session->source);
}

void session_options_free(struct session_options *options)
{
    vec_free(&options->more_paths);
    filter_options_free(&options->filter);
}
