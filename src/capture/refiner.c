#include "capture/refiner.h"

#include "capture/looker.h"
#include "perfdata/wait.h"

void refiner_init(struct refiner *refiner, struct metadata *stored, struct held_files *held)
{
    *refiner = (struct refiner){
        .stored = stored,
        .held = held,
        .binaries.sources = {.held_file = held_files_find,
                             .held_root = held_files_find_root,
                             .context = held},
        .tasks.binaries = &refiner->binaries,
        .finder = {&refiner->tasks, arch_of_host(), true, {&refiner->binaries}},
        .jit = {&held->processes, &refiner->tasks, &refiner->new_frames},
    };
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
    if (map_get(seen, location->offset).number)
        return;
    if (!seen->count)
        list_binary(refiner, binary);
    map_put_number(seen, location->offset, 1);
    vec_push(&refiner->new_frames, (struct name_request){&binary->key, location->offset});
}

static void unwind_into_chain(struct refiner *refiner, const struct thread *thread,
                              const struct perf_event_attr *attr, struct sample *sample)
{
    u64_vec *chain = &refiner->chain;
    chain->count = 0;
    vec_append(chain, sample->chain.items, sample->chain.count);
    vec_push(chain, PERF_CONTEXT_USER);
    enum stack_end end =
        unwind(&refiner->finder.rules, refiner->finder.arch, thread->space, attr, sample, chain);
    if (end != STACK_WHOLE)
        vec_push(chain, CUT_MARK_BASE + end);
    sample->chain = (struct words){chain->items, chain->count};
    sample->stack_space = 0;
}

static void name_generated_code(struct refiner *refiner, const struct thread *thread,
                                const struct perf_event_attr *attr, const struct record *record,
                                byte_vec *out)
{
    struct stack *stack = &refiner->stack;
    stack_find(&refiner->finder, thread, attr, &record->sample, stack);
    jit_namer_add(&refiner->jit, record, stack->frames.items, stack->frames.count, out);
}

static void add_sample(struct refiner *refiner, struct record *record, byte_vec *out)
{
    struct sample *sample = &record->sample;
    const struct perf_event_attr *attr = &refiner->stored->events.items[record->event->index]->attr;
    const struct thread *thread = tasks_thread(&refiner->tasks, sample->pid, sample->tid);
    if (sample_can_be_unwound(sample) && !(attr->sample_type & PERF_SAMPLE_STACK_USER))
        unwind_into_chain(refiner, thread, &record->event->attr, sample);
    if (refiner->tasks.has_generated_code)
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
    struct location ip = locate(&refiner->tasks, thread, record_cpu_mode(sample->misc), sample->ip);
    notice_frame(refiner, &ip);
    if (!attr_has_stacks(attr) || (!sample->ip && !sample->chain.count))
        return;
    stack_find(&refiner->finder, thread, attr, sample, &refiner->stack);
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
        unwind_into_chain(refiner, tasks_thread(&refiner->tasks, sample->pid, sample->tid), &attr,
                          sample);
        if (sample_is_look(sample) && vec_last(&refiner->chain) == CUT_MARK_BASE + STACK_BAD_RULE)
            vec_last(&refiner->chain) = CUT_MARK_BASE + STACK_NO_REGISTER;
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
    if (type == PERF_RECORD_MMAP2) {
        held_files_identify(refiner->held, &record->body.mmap);
        sideband_encode(&record->event->attr, type, &record->body, &record->sample, out);
    } else {
        pack_bytes(out, record->header, record->header->size);
    }
    tasks_apply(&refiner->tasks, record);
}

void refiner_free(struct refiner *refiner)
{
    vec_for_each (seen, &refiner->seen_frames)
        map_free(seen);
    vec_free(&refiner->seen_frames);
    vec_free(&refiner->new_frames);
    vec_free(&refiner->chain);
    jit_namer_free(&refiner->jit);
    stack_free(&refiner->stack);
    waits_free(&refiner->waits);
    rule_cache_free(&refiner->finder.rules);
    tasks_free(&refiner->tasks);
    binaries_free(&refiner->binaries);
}
