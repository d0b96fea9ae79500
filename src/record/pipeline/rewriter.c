#include "record/pipeline/rewriter.h"

#include "perfdata/wait.h"
#include "sources/waits/blocked_sampler.h"

void refiner_init(struct refiner *refiner, struct metadata *stored, struct held_files *held)
{
    *refiner = (struct refiner){
        .stored = stored,
        .jit = {&held->processes, &refiner->follower.tasks, &refiner->new_frames},
    };
    follower_init(&refiner->follower, held);
}

static void list_binary(struct refiner *refiner, const struct binary *binary)
{
    uint16_t cpu_mode = binary_is_kernel(binary) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    if (binary->key.file.build_id.size)
        metadata_add_binary(
            refiner->stored,
            (struct recorded_binary){binary->path, binary->key.file.build_id, cpu_mode});
}

static void notice_frame(struct refiner *refiner, const struct location *location)
{
    const struct binary *binary = location->binary;
    if (!binary || binary->key.kind == BINARY_JIT)
        return;
    struct map *seen = vec_slot(&refiner->seen_frames, binary->id);
    bool is_left = refiner->leaves_names_for_later &&
                   (binary->key.kind != BINARY_FILE || binary->key.file.build_id.size);
    if (is_left ? seen->count : map_get(seen, location->offset).number)
        return;
    if (!seen->count)
        list_binary(refiner, binary);
    map_put_number(seen, location->offset, 1);
    if (!is_left)
        vec_push(&refiner->new_frames, (struct name_request){&binary->key, location->offset});
}

static void name_generated_code(struct refiner *refiner, const struct thread *thread,
                                const struct perf_event_attr *attr, const struct record *record,
                                byte_vec *out)
{
    struct stack *stack = &refiner->stack;
    stack_find(&refiner->follower.finder, thread, attr, &record->sample, stack);
    jit_namer_add(&refiner->jit, record, stack->frames.items, stack->frames.count, out);
}

static void add_sample(struct refiner *refiner, struct record *record, byte_vec *out)
{
    struct sample *sample = &record->sample;
    const struct recorded_event *stored = refiner->stored->events.items[record->event->index];
    const struct perf_event_attr *attr = &stored->attr;
    const struct thread *thread = tasks_thread(&refiner->follower.tasks, sample->pid, sample->tid);
    if (is_stored_unwound(sample, stored))
        follower_unwind(&refiner->follower, &record->event->attr, sample);
    if (refiner->follower.tasks.has_generated_code)
        name_generated_code(refiner, thread, attr, record, out);
    if (!sample_encode(attr, sample, out)) {
        refiner->tally.samples--;
        refiner->tally.lost_from_rings++;
        return;
    }
    refiner->first_time = refiner->first_time ?: sample->time;
    refiner->last_time = sample->time;
    refiner->sampled_period += record->event->index ? 0 : sample->period;

    /* These are the very frames that a reader will find. */
    struct location ip =
        locate(&refiner->follower.tasks, thread, record_cpu_mode(sample->misc), sample->ip);
    notice_frame(refiner, &ip);
    if (!attr_has_stacks(attr) || (!sample->ip && !sample->chain.count))
        return;
    stack_find(&refiner->follower.finder, thread, attr, sample, &refiner->stack);
    refiner->tally.stacks[refiner->stack.end]++;
    vec_for_each (location, &refiner->stack.frames)
        notice_frame(refiner, location);
}

struct wait_output {
    struct refiner *refiner;
    byte_vec *out;
};

static void add_wait(void *context, struct record *record)
{
    struct wait_output *output = context;
    tally_record(&output->refiner->tally, record);
    add_sample(output->refiner, record, output->out);
}

/* Returns false for a record that is no part of a wait. */
static bool take_part_of_wait(struct refiner *refiner, struct record *record, byte_vec *out)
{
    struct sample *sample = &record->sample;
    uint32_t type = record->header->type;
    if ((type != PERF_RECORD_SAMPLE && type != PERF_RECORD_SWITCH) ||
        !event_is_wait(refiner->stored->events.items[record->event->index])) {
        waits_notice(&refiner->waits, record);
        return false;
    }
    if (type == PERF_RECORD_SAMPLE && sample_can_be_unwound(sample)) {
        struct perf_event_attr attr = record->event->attr;
        if (sample_is_look(sample))
            look_narrow_registers(&attr, sample);
        follower_unwind(&refiner->follower, &attr, sample);
        uint64_t *last = &vec_last(&refiner->follower.chain);
        if (sample_is_look(sample) && *last == CUT_MARK_BASE + STACK_BAD_RULE)
            *last = CUT_MARK_BASE + STACK_NO_REGISTER;
    }
    waits_add(&refiner->waits, record, add_wait, &(struct wait_output){refiner, out});
    return true;
}

void refiner_add(struct refiner *refiner, struct record *record, byte_vec *out)
{
    uint32_t type = record->header->type;
    if (take_part_of_wait(refiner, record, out))
        return;
    tally_record(&refiner->tally, record);
    if (type == PERF_RECORD_SAMPLE) {
        add_sample(refiner, record, out);
        return;
    }
    follower_apply(&refiner->follower, record);
    if (type == PERF_RECORD_MMAP2)
        sideband_encode(&record->event->attr, type, &record->body, &record->sample, out);
    else
        pack_bytes(out, record->header, record->header->size);
}

void refiner_free(struct refiner *refiner)
{
    vec_for_each (seen, &refiner->seen_frames)
        map_free(seen);
    vec_free(&refiner->seen_frames);
    vec_free(&refiner->new_frames);
    jit_namer_free(&refiner->jit);
    stack_free(&refiner->stack);
    waits_free(&refiner->waits);
    follower_free(&refiner->follower);
}
