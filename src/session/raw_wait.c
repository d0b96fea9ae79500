#include "session/raw_wait.h"

/* For a wait above its threshold, perf has been storing the two ids in each other's place. A
 * process's id is that of its first thread, which tells the order. */
static void take_ids(struct sample *sample, uint64_t ids, const struct tasks *tasks)
{
    int32_t low = (int32_t)(uint32_t)ids;
    int32_t high = (int32_t)(ids >> 32);
    const struct thread *thread = tasks_peek(tasks, low);
    bool are_exchanged = thread && thread->pid == high;
    sample->pid = are_exchanged ? high : low;
    sample->tid = are_exchanged ? low : high;
}

const struct record *raw_wait_unpack(struct raw_wait *wait, const struct record *stored,
                                     const struct tasks *tasks, bool swapped)
{
    struct cursor payload = cursor_over(stored->sample.raw.data, stored->sample.raw.size);
    struct sample *sample = &wait->record.sample;
    payload.swapped = swapped;
    wait->record = *stored;
    take_ids(sample, cursor_u64(&payload), tasks);
    sample->period = cursor_u64(&payload);
    wait->chain.count = 0;
    for (uint64_t count = cursor_u64(&payload); count && !payload.failed; count--)
        vec_push(&wait->chain, cursor_u64(&payload));
    sample->cgroup = cursor_u64(&payload);
    /* The chain starts with PERF_CONTEXT_USER. */
    sample->chain = (struct words){.items = wait->chain.items, .count = wait->chain.count};
    sample->ip = wait->chain.count > 1 ? wait->chain.items[1] : 0;
    sample->misc = PERF_RECORD_MISC_USER;
    wait->is_damaged |= payload.failed;
    return payload.failed ? NULL : &wait->record;
}
