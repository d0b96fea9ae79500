#include "record/pipeline/live_unwinder.h"

/* More than a sample takes for its fields of a fixed size, its registers and two marks. */
#define FIXED_FIELD_WORDS 72

void live_unwinder_init(struct live_unwinder *unwinder, struct mapped_files *held)
{
    *unwinder = (struct live_unwinder){
        .held = held,
        .binaries.sources = {.mapped_file = mapped_files_find,
                             .process_root = mapped_files_find_root,
                             .context = held},
        .writer.binaries = &unwinder->binaries,
        .tasks = tasks_over(&unwinder->binaries),
        .finder = {.tasks = &unwinder->tasks,
                   .arch = arch_of_host(),
                   .reads_truncation_marks = true,
                   .rules = rule_cache_over(&unwinder->binaries)},
    };
}

void live_unwinder_apply(struct live_unwinder *unwinder, struct record *record)
{
    if (record->header->type == PERF_RECORD_MMAP2)
        mapped_files_identify(unwinder->held, &record->body.mmap, record->sample.time);
    const struct task_record *task = &record->body.task;
    if (record->header->type == PERF_RECORD_EXIT && task->pid == task->tid)
        stepping_forget(&unwinder->stepping, task->pid);
    tasks_apply(&unwinder->tasks, record);
}

static size_t room_for_frames(const struct sample *sample)
{
    size_t words = FIXED_FIELD_WORDS + sample->chain.count + sample->counters.count +
                   sample->interrupt_registers.values.count + 4 * sample->branches.count +
                   (sample->raw.size + sample->aux.size) / sizeof(uint64_t);
    size_t limit = RECORD_SIZE_LIMIT / sizeof(uint64_t);
    return words < limit ? limit - words : 1;
}

/* Makes the sample's callchain of its first `kept` addresses and the unwinder's frames. */
static void write_chain(struct live_unwinder *unwinder, const struct perf_event_attr *attr,
                        struct sample *sample, size_t kept, enum stack_end end)
{
    u64_vec *chain = &unwinder->chain;
    chain->count = 0;
    vec_append(chain, sample->chain.items, kept);
    vec_push(chain, PERF_CONTEXT_USER);
    sample->chain.count = kept;
    size_t limit = chain->count + room_for_frames(sample);
    end = chain_writer_write(
        &unwinder->writer,
        &(struct unwound_sample){
            .attr = attr,
            .sample = sample,
            .space = tasks_thread(&unwinder->tasks, sample->pid, sample->tid)->space,
            .frames = &unwinder->frames,
            .end = end},
        chain);
    if (chain->count > limit) {
        chain->count = limit;
        end = STACK_TOO_DEEP;
    }
    if (end != STACK_WHOLE)
        vec_push(chain, TRUNCATION_MARK_BASE + end);
    sample->chain = (struct words){.items = chain->items, .count = chain->count};
}

void live_unwinder_unwind(struct live_unwinder *unwinder, const struct perf_event_attr *attr,
                          struct sample *sample)
{
    const struct thread *thread = tasks_thread(&unwinder->tasks, sample->pid, sample->tid);
    struct unwind_input input = {.arch = unwinder->finder.arch,
                                 .space = thread->space,
                                 .attr = attr,
                                 .sample = sample,
                                 .generated = stepping_begin(&unwinder->stepping,
                                                             unwinder->writer.interpreters, sample,
                                                             thread->space)};
    enum stack_end end =
        outer_stacks_unwind(unwinder->outer, &unwinder->finder.rules, input, &unwinder->frames);
    write_chain(unwinder, attr, sample, sample->chain.count, end);
    sample->stack = (struct bytes){0};
    sample->stack_space = 0;
}

/* Without registers a runtime cannot step, but it may know what lies at an address. */
static void add_kernels_frame(struct live_unwinder *unwinder, struct generated_code code,
                              uint64_t pc)
{
    const struct arch *arch = unwinder->finder.arch;
    bool is_in_call = unwinder->frames.count;
    vec_push(&unwinder->frames, (struct native_frame){.pc = pc});
    if (!code.step)
        return;
    struct machine machine = {.arch = arch, .registers.known = BIT(arch->pc)};
    machine.registers.values[arch->pc] = pc;
    code.step(code.context, &(struct generated_frame){.machine = &machine,
                                                      .is_in_call = is_in_call,
                                                      .frames = &unwinder->frames});
}

void live_unwinder_complete(struct live_unwinder *unwinder, const struct perf_event_attr *attr,
                            struct sample *sample)
{
    if (!interpreters_were_met(unwinder->writer.interpreters))
        return;
    size_t kept = 0;
    while (kept < sample->chain.count && sample->chain.items[kept] != (uint64_t)PERF_CONTEXT_USER)
        kept++;
    struct generated_code code =
        stepping_begin(&unwinder->stepping, unwinder->writer.interpreters, sample,
                       tasks_thread(&unwinder->tasks, sample->pid, sample->tid)->space);
    unwinder->frames.count = 0;
    if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN)) {
        add_kernels_frame(unwinder, code, sample->ip);
        if (unwinder->frames.count > 1)
            sample->ip = unwinder->frames.items[1].pc - 1;
        return;
    }
    for (size_t i = kept + 1; i < sample->chain.count; i++)
        /* Code without frame pointers leads the kernel to any number at all. */
        if (!is_interpreted_address(sample->chain.items[i]))
            add_kernels_frame(unwinder, code, sample->chain.items[i]);
    if (unwinder->frames.count)
        write_chain(unwinder, attr, sample, kept, chain_end(attr, sample->chain, false));
}

void live_unwinder_free(struct live_unwinder *unwinder)
{
    vec_free(&unwinder->frames);
    vec_free(&unwinder->chain);
    stepping_free(&unwinder->stepping);
    chain_writer_free(&unwinder->writer);
    rule_cache_free(&unwinder->finder.rules);
    tasks_free(&unwinder->tasks);
    binaries_free(&unwinder->binaries);
}
