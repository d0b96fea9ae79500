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

void live_unwinder_unwind(struct live_unwinder *unwinder, const struct perf_event_attr *attr,
                          struct sample *sample)
{
    const struct thread *thread = tasks_thread(&unwinder->tasks, sample->pid, sample->tid);
    u64_vec *chain = &unwinder->chain;
    chain->count = 0;
    vec_append(chain, sample->chain.items, sample->chain.count);
    vec_push(chain, PERF_CONTEXT_USER);
    struct unwind_input input = {
        .arch = unwinder->finder.arch, .space = thread->space, .attr = attr, .sample = sample};
    enum stack_end end =
        outer_stacks_unwind(unwinder->outer, &unwinder->finder.rules, input, &unwinder->frames);
    if (unwinder->frames.count > room_for_frames(sample)) {
        unwinder->frames.count = room_for_frames(sample);
        end = STACK_TOO_DEEP;
    }
    vec_for_each (frame, &unwinder->frames)
        vec_push(chain, frame->pc);
    if (end != STACK_WHOLE)
        vec_push(chain, TRUNCATION_MARK_BASE + end);
    sample->chain = (struct words){.items = chain->items, .count = chain->count};
    sample->stack = (struct bytes){0};
    sample->stack_space = 0;
}

void live_unwinder_free(struct live_unwinder *unwinder)
{
    vec_free(&unwinder->frames);
    vec_free(&unwinder->chain);
    rule_cache_free(&unwinder->finder.rules);
    tasks_free(&unwinder->tasks);
    binaries_free(&unwinder->binaries);
}
