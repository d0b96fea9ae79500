#include "session/coverage.h"

#include "perfdata/heap_log.h"
#include "perfdata/wait.h"

static struct coverage coverage_of_recording(const struct metadata *metadata)
{
    struct coverage coverage = {.heap = metadata_has_heap(metadata),
                                .unsampled_time = metadata->unsampled_logs.count};
    vec_for_each (event, &metadata->events) {
        if (event_is_wait(*event))
            coverage.waits = true;
        else if (!event_is_dummy(*event))
            coverage.kernel_stacks |= !(*event)->attr.exclude_kernel;
    }
    coverage.kernel_time = coverage.kernel_stacks || coverage.unsampled_time;
    return coverage;
}

struct coverage coverage_of(const struct sample_source *source)
{
    struct coverage coverage = {.heap = true,
                                .waits = true,
                                .kernel_stacks = true,
                                .kernel_time = true,
                                .unsampled_time = true};
    vec_for_each (origin, &source->origins)
        if ((*origin)->metadata)
            coverage = coverage_in_common(coverage, coverage_of_recording((*origin)->metadata));
    return coverage;
}

struct coverage coverage_in_common(struct coverage a, struct coverage b)
{
    return (struct coverage){.heap = a.heap && b.heap,
                             .waits = a.waits && b.waits,
                             .kernel_stacks = a.kernel_stacks && b.kernel_stacks,
                             .kernel_time = a.kernel_time && b.kernel_time,
                             .unsampled_time = a.unsampled_time && b.unsampled_time};
}

static bool ran_in_kernel(const struct resolved_sample *sample)
{
    return sample->record && sample->state == THREAD_RUNNING &&
           record_cpu_mode(sample->record->sample.misc) == PERF_RECORD_MISC_KERNEL;
}

bool coverage_includes(struct coverage coverage, struct sample_source *source,
                       const struct resolved_sample *sample)
{
    if (sample->state != THREAD_RUNNING)
        return coverage.waits;
    if (sample->record && event_is_heap(sample->event))
        return coverage.heap;
    /* Only time is accounted for without samples, and not other events. */
    if (ran_in_kernel(sample))
        return coverage.kernel_stacks || (coverage.kernel_time && sample->values[VALUE_TIME]);
    if (sample->record)
        return true;
    struct frame leaf = source_leaf(source, sample);
    return frame_label(&leaf) == &label_kernel ? coverage.kernel_time : coverage.unsampled_time;
}

bool coverage_hides_stack(struct coverage coverage, const struct resolved_sample *sample)
{
    return !coverage.kernel_stacks && ran_in_kernel(sample);
}

void coverage_trim_stack(struct coverage coverage, const struct resolved_sample *sample,
                         struct stack *stack)
{
    frame_vec *frames = &stack->frames;
    if (coverage_hides_stack(coverage, sample)) {
        frames->items[0] = label_frame(&label_kernel);
        frames->count = 1;
        stack->end = STACK_WHOLE;
        stack->kept = 0;
    } else if (!coverage.kernel_stacks && sample->state != THREAD_RUNNING) {
        size_t count = 0;
        vec_for_each (frame, frames)
            if (frame->kind != FRAME_KERNEL)
                frames->items[count++] = *frame;
        frames->count = count;
        stack->kept = 0;
    }
}
