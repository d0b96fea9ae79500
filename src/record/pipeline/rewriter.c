#include "record/pipeline/rewriter.h"

#include "base/clock.h"

void rewriter_init(struct rewriter *rewriter, struct metadata *stored, struct mapped_files *held)
{
    *rewriter = (struct rewriter){
        .stored = stored,
        .jit =
            jit_symbolizer_of(&held->processes, &rewriter->unwinder.tasks, &rewriter->new_frames),
    };
    live_unwinder_init(&rewriter->unwinder, held);
}

void rewriter_use_interpreters(struct rewriter *rewriter, struct interpreters *interpreters)
{
    rewriter->unwinder.writer.interpreters = interpreters;
    rewriter->interpreted = (struct interpreted_symbolizer){.interpreters = interpreters,
                                                            .processes = rewriter->jit.table,
                                                            .tasks = &rewriter->unwinder.tasks,
                                                            .generation = clock_ns(CLOCK_REALTIME)};
}

static void list_binary(struct rewriter *rewriter, const struct binary *binary)
{
    uint16_t cpu_mode = binary_is_kernel(binary) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    if (binary->key.file.build_id.size)
        metadata_add_binary(rewriter->stored,
                            (struct recorded_binary){.path = binary->path,
                                                     .build_id = binary->key.file.build_id,
                                                     .cpu_mode = cpu_mode});
}

static void notice_frame(struct rewriter *rewriter, const struct frame *location)
{
    const struct binary *binary = location->binary;
    if (!binary || binary->key.kind == BINARY_JIT || binary_is_source(binary))
        return;
    struct map *seen = vec_slot(&rewriter->seen_frames, binary->id);
    bool is_left = rewriter->leaves_names_for_later &&
                   (binary->key.kind != BINARY_FILE || binary->key.file.build_id.size);
    if (is_left ? seen->count : map_get(seen, location->offset).number)
        return;
    if (!seen->count)
        list_binary(rewriter, binary);
    map_put_number(seen, location->offset, 1);
    if (!is_left)
        vec_push(&rewriter->new_frames,
                 (struct name_request){.key = &binary->key, .offset = location->offset});
}

static void name_generated_code(struct rewriter *rewriter, const struct thread *thread,
                                const struct perf_event_attr *attr, const struct record *record,
                                byte_vec *out)
{
    struct stack *stack = &rewriter->stack;
    stack_find(&rewriter->unwinder.finder, thread, attr, &record->sample, stack);
    jit_symbolizer_add(&rewriter->jit, record, stack->frames.items, stack->frames.count, out);
}

static void add_sample(struct rewriter *rewriter, struct record *record, byte_vec *out)
{
    struct sample *sample = &record->sample;
    const struct recorded_event *stored = rewriter->stored->events.items[record->event->index];
    const struct perf_event_attr *attr = &stored->attr;
    const struct thread *thread = tasks_thread(&rewriter->unwinder.tasks, sample->pid, sample->tid);
    if (is_stored_unwound(sample, stored))
        live_unwinder_unwind(&rewriter->unwinder, &record->event->attr, sample);
    else if (!(record->event->attr.sample_type & PERF_SAMPLE_STACK_USER) && !event_is_heap(stored))
        live_unwinder_complete(&rewriter->unwinder, &record->event->attr, sample);
    interpreted_symbolizer_add(&rewriter->interpreted, record, out);
    if (rewriter->unwinder.tasks.has_generated_code)
        name_generated_code(rewriter, thread, attr, record, out);
    uint64_t registers[64];
    if (attr->sample_regs_user && attr->sample_regs_user != record->event->attr.sample_regs_user)
        registers_narrow(&sample->user_registers, record->event->attr.sample_regs_user,
                         attr->sample_regs_user, registers);
    if (!sample_encode(attr, sample, out)) {
        rewriter->tally.lost_from_rings++;
        return;
    }

    /* These are the very frames that a reader will find. */
    struct frame ip =
        locate(&rewriter->unwinder.tasks, thread, record_cpu_mode(sample->misc), sample->ip);
    notice_frame(rewriter, &ip);
    if (!attr_has_stacks(attr) || (!sample->ip && !sample->chain.count))
        return;
    stack_find(&rewriter->unwinder.finder, thread, attr, sample, &rewriter->stack);
    rewriter->tally.stacks[rewriter->stack.end] +=
        attr->sample_type & PERF_SAMPLE_STACK_USER && sample_can_be_unwound(sample);
    vec_for_each (location, &rewriter->stack.frames)
        notice_frame(rewriter, location);
}

static void add_wait(void *rewriter, struct record *record, byte_vec *out)
{
    add_sample(rewriter, record, out);
}

void rewriter_use_waits(struct rewriter *rewriter, const struct wait_recording *recording)
{
    wait_rewriter_init(&rewriter->waits,
                       &(struct wait_rewriter_options){.recording = *recording,
                                                       .unwinder = &rewriter->unwinder,
                                                       .add_sample = add_wait,
                                                       .context = rewriter});
}

/* Unwinding needs what --synth leaves out, so it is dropped only here. */
static bool is_unwanted(const struct sampling_options *sampling, const struct record *record)
{
    uint32_t type = record->header->type;
    bool is_map = type == PERF_RECORD_MMAP2 && record->body.mmap.pid >= 0;
    unsigned kind = is_map ? SYNTH_MAPS : type == PERF_RECORD_COMM ? SYNTH_TASKS : 0;
    return sampling && sampling->unsynthesized & kind && !record->sample.time;
}

static void list_mapped_binary(struct rewriter *rewriter, const struct mmap_record *mmap)
{
    struct tasks *tasks = &rewriter->unwinder.tasks;
    const struct binary *binary =
        locate(tasks, tasks_thread(tasks, mmap->pid, mmap->tid),
               mmap->pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, mmap->start)
            .binary;
    if (binary)
        list_binary(rewriter, binary);
}

/* The stack starts in the shim. What is left of it starts within the program's call. */
static void drop_shim_frames(struct live_unwinder *unwinder, struct sample *sample)
{
    const struct thread *thread = tasks_thread(&unwinder->tasks, sample->pid, sample->tid);
    uint64_t *chain = unwinder->chain.items;
    size_t count = unwinder->chain.count;
    const struct mapping *shim = space_find(thread->space, chain[1]);
    size_t first = 1;
    while (first + 1 < count && chain[first + 1] >= TRUNCATION_MARK_LIMIT &&
           mapping_holds(shim, chain[first]))
        first++;
    chain[first - 1] = PERF_CONTEXT_USER;
    sample->ip = chain[first] -= first > 1;
    sample->chain = (struct words){.items = chain + first - 1, .count = count - first + 1};
}

/* Returns false for a record that is not from the shim. */
static bool take_heap_entry(struct rewriter *rewriter, struct record *record, byte_vec *out)
{
    static const struct perf_event_attr registers = {.sample_regs_user = HEAP_REGISTER_MASK};
    struct sample *sample = &record->sample;
    if (record->header->type != PERF_RECORD_SAMPLE ||
        !event_is_heap(rewriter->stored->events.items[record->event->index])) {
        heap_tracker_notice(rewriter->heap, record);
        return false;
    }
    if (heap_tracker_add(rewriter->heap, sample)) {
        live_unwinder_unwind(&rewriter->unwinder, &registers, sample);
        drop_shim_frames(&rewriter->unwinder, sample);
        add_sample(rewriter, record, out);
    }
    return true;
}

void rewriter_add(struct rewriter *rewriter, struct record *record, byte_vec *out)
{
    uint32_t type = record->header->type;
    if (wait_rewriter_take(&rewriter->waits, record, out) ||
        (rewriter->heap && take_heap_entry(rewriter, record, out)))
        return;
    if (type == PERF_RECORD_SAMPLE) {
        add_sample(rewriter, record, out);
        return;
    }
    jit_symbolizer_apply(&rewriter->jit, record);
    live_unwinder_apply(&rewriter->unwinder, record);
    if (is_unwanted(rewriter->sampling, record))
        return;
    if (type == PERF_RECORD_MMAP2 && rewriter->sampling && rewriter->sampling->all_build_ids)
        list_mapped_binary(rewriter, &record->body.mmap);
    if (type == PERF_RECORD_MMAP2)
        sideband_encode(&record->event->attr, type, &record->body, &record->sample, out);
    else
        pack_bytes(out, record->header, record->header->size);
}

static bool has_threads(void *context, pid_t pid)
{
    const struct rewriter *rewriter = context;
    return sparse_get(&rewriter->unwinder.tasks.spaces, (uint32_t)pid);
}

static void finish_process(void *context, const struct live_process *process)
{
    struct rewriter *rewriter = context;
    jit_symbolizer_release(&rewriter->jit, process);
}

void rewriter_release_ended(struct rewriter *rewriter, uint64_t time)
{
    tasks_forget_ended(&rewriter->unwinder.tasks, time);
    process_table_release(rewriter->jit.table, &(struct process_release){.time = time,
                                                                         .has_threads = has_threads,
                                                                         .finish = finish_process,
                                                                         .context = rewriter});
}

void rewriter_free(struct rewriter *rewriter)
{
    vec_for_each (seen, &rewriter->seen_frames)
        map_free(seen);
    vec_free(&rewriter->seen_frames);
    vec_free(&rewriter->new_frames);
    interpreted_symbolizer_free(&rewriter->interpreted);
    jit_symbolizer_free(&rewriter->jit);
    stack_free(&rewriter->stack);
    wait_rewriter_free(&rewriter->waits);
    live_unwinder_free(&rewriter->unwinder);
}
