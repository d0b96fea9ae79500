#include "record/pipeline/live_unwinder.h"

void follower_init(struct follower *follower, struct held_files *held)
{
    *follower = (struct follower){
        .held = held,
        .binaries.sources = {.held_file = held_files_find,
                             .held_root = held_files_find_root,
                             .context = held},
        .tasks.binaries = &follower->binaries,
        .finder = {&follower->tasks, arch_of_host(), true, {&follower->binaries}},
    };
}

void follower_apply(struct follower *follower, struct record *record)
{
    if (record->header->type == PERF_RECORD_MMAP2)
        held_files_identify(follower->held, &record->body.mmap);
    tasks_apply(&follower->tasks, record);
}

void follower_unwind(struct follower *follower, const struct perf_event_attr *attr,
                     struct sample *sample)
{
    const struct thread *thread = tasks_thread(&follower->tasks, sample->pid, sample->tid);
    u64_vec *chain = &follower->chain;
    chain->count = 0;
    vec_append(chain, sample->chain.items, sample->chain.count);
    vec_push(chain, PERF_CONTEXT_USER);
    enum stack_end end =
        unwind(&follower->finder.rules, follower->finder.arch, thread->space, attr, sample, chain);
    if (end != STACK_WHOLE)
        vec_push(chain, CUT_MARK_BASE + end);
    sample->chain = (struct words){chain->items, chain->count};
    sample->stack = (struct bytes){0};
    sample->stack_space = 0;
}

void follower_free(struct follower *follower)
{
    vec_free(&follower->chain);
    rule_cache_free(&follower->finder.rules);
    tasks_free(&follower->tasks);
    binaries_free(&follower->binaries);
}
