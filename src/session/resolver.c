#include "session/resolver.h"

#include "perfdata/wait.h"
#include "session/interpreter_frames.h"
#include "session/weights.h"

bool resolver_init(struct resolver *resolver, const struct source_options *options,
                   struct error *error)
{
    struct sample_source *source = &resolver->source;
    bool ok = source_init(source, options, error);
    resolver->origin = (struct origin){.name = source->name, .metadata = source->metadata};
    resolver->keeps_interpreter = options->symbols.keep_interpreter;
    vec_push(&source->origins, &resolver->origin);
    resolver->finder = (struct stack_finder){.tasks = &source->tasks,
                                             .arch = source->arch,
                                             .reads_truncation_marks = source->metadata->is_own,
                                             .rules = rule_cache_over(&source->binaries)};
    return ok;
}

static const struct region *find_region(struct sample_source *source, const struct sample *stored)
{
    if (!source->metadata->region_logs.count)
        return NULL;
    regions_load(&source->regions, source->metadata);
    return regions_find(&source->regions, stored->pid, stored->tid, stored->time);
}

static uint64_t maps_version(const struct tasks *tasks, const struct thread *thread)
{
    return key_pair((uint32_t)tasks->kernel.version + 1, (uint32_t)thread->space->version);
}

static bool folds_interpreter(const struct resolver *resolver)
{
    return resolver->source.tasks.has_interpreted_code && !resolver->keeps_interpreter;
}

/* A wait is stored as a sample at its end, with its length as the period. */
static void resolve_wait(struct resolved_sample *sample, const struct sample *stored)
{
    sample->state = stored->misc & WAIT_MISC_PREEMPTED ? THREAD_PREEMPTED : THREAD_SLEEPING;
    sample->begin = wait_begin(stored);
    sample->end = wait_end(stored);
    sample->maps_version = 0;
}

bool resolver_take(struct resolver *resolver, const struct record *record,
                   struct resolved_sample *sample)
{
    struct sample_source *source = &resolver->source;
    if (record->sample.raw.size && event_is_wait(record->event) &&
        !(record = raw_wait_unpack(&resolver->raw_wait, record, &source->tasks,
                                   source->metadata->swapped)))
        return false;
    const struct sample *stored = &record->sample;
    tally_record(&source->tally, record, resolver->finder.reads_truncation_marks);
    if (record->header->type != PERF_RECORD_SAMPLE) {
        tasks_apply(&source->tasks, record);
        if (source->listener.hear)
            source->listener.hear(source->listener.context, record);
        return false;
    }

    const struct thread *thread = tasks_thread(&source->tasks, stored->pid, stored->tid);
    if (resolver->unsampled.bytes)
        unsampled_note_sample(&resolver->unsampled, record);
    /* Every field is named, or the compiler clears the whole first, which is slow. */
    *sample = (struct resolved_sample){
        .origin = &resolver->origin,
        .event = record->event,
        .thread = thread,
        .region = find_region(source, stored),
        .cpu = stored->cpu,
        .state = THREAD_RUNNING,
        .begin = stored->time,
        .end = stored->time,
        .values = {[VALUE_SAMPLES] = 1,
                   [VALUE_PERIOD] = stored->period,
                   [VALUE_TIME] = event_microseconds(record->event, stored->period)},
        .record = record,
        .maps_version = maps_version(&source->tasks, thread),
        .has_leaf_among_callers = folds_interpreter(resolver),
    };
    if (event_is_wait(record->event))
        resolve_wait(sample, stored);
    return true;
}

static void find_frames(struct resolver *resolver, const struct resolved_sample *sample,
                        struct stack *stack)
{
    const struct record *record = sample->record;
    stack_find(&resolver->finder, sample->thread, &record->event->attr, &record->sample, stack);
    if (folds_interpreter(resolver))
        fold_interpreter_frames(stack);
}

static const struct frame_label *label_of_wait(const struct resolved_sample *sample)
{
    if (sample->state == THREAD_PREEMPTED)
        return &label_preempted;
    return sample->record->sample.misc & WAIT_MISC_GIL ? &label_gil : &label_sleeping;
}

struct frame resolver_find_leaf(struct sample_source *source, const struct resolved_sample *sample)
{
    struct resolver *resolver = (struct resolver *)source;
    if (!sample->record)
        return label_frame(resolver->unsampled.label);
    const struct sample *stored = &sample->record->sample;
    if (sample->state != THREAD_RUNNING)
        return label_frame(label_of_wait(sample));
    struct frame leaf =
        locate(&source->tasks, sample->thread, record_cpu_mode(stored->misc), stored->ip);
    if (!folds_interpreter(resolver) || (!leaf.is_in_interpreter && !frame_is_generated(&leaf)))
        return leaf;
    find_frames(resolver, sample, &resolver->leaf_stack);
    return *resolver->leaf_stack.frames.items;
}

void resolver_find_stack(struct sample_source *source, const struct resolved_sample *sample)
{
    const struct record *record = sample->record;
    struct stack *stack = &source->stack;
    if (!record) {
        stack->frames.count = stack->kept = 0;
        stack->end = STACK_WHOLE;
        vec_push(&stack->frames, resolver_find_leaf(source, sample));
        return;
    }
    find_frames((struct resolver *)source, sample, stack);
    source->tally.stacks[stack->end] += sample_can_be_unwound(&record->sample);
    if (sample->state == THREAD_RUNNING)
        return;
    if (wait_is_unattributed(&record->sample))
        stack->frames.items[0] = label_frame(&label_unattributed);
    stack_add_innermost(stack, resolver_find_leaf(source, sample));
}

void resolver_free(struct resolver *resolver)
{
    rule_cache_free(&resolver->finder.rules);
    stack_free(&resolver->leaf_stack);
    unsampled_free(&resolver->unsampled);
    raw_wait_free(&resolver->raw_wait);
}
