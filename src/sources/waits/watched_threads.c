#include "sources/waits/watched_threads.h"

#include "host/namespaces.h"

void watched_threads_add(struct watched_threads *threads, pid_t tid, uint64_t time)
{
    struct watched_thread *thread = watched_threads_find(threads, tid) ?: xmalloc(sizeof *thread);
    *thread = (struct watched_thread){.tid = tid, .known_since = time};
    map_put_pointer(&threads->by_tid, (uint32_t)tid, thread);
}

static void take_start(struct watched_threads *threads, const struct record *record)
{
    /* A thread that calls exec takes over the first one's id. */
    if (record->header->type == PERF_RECORD_FORK)
        watched_threads_add(threads, record->body.task.tid, record->sample.time);
    else if (record->header->misc & PERF_RECORD_MISC_COMM_EXEC)
        watched_threads_add(threads, record->body.comm.tid, record->sample.time);
}

static void ask_for_look(struct watched_threads *threads, struct watched_thread *thread)
{
    if (!thread->is_queued)
        vec_push(&threads->sleepers, (uint32_t)thread->tid);
    thread->awaits_look = thread->is_queued = true;
}

static void take_switch(struct watched_threads *threads, const struct record *record)
{
    const uint16_t how = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    struct watched_thread *thread = watched_threads_find(threads, record->sample.tid);
    bool blocks = (record->header->misc & how) == PERF_RECORD_MISC_SWITCH_OUT;
    /* The records of different CPUs are not in order. */
    if (!thread || record->sample.time < thread->switched_at || record->sample.pid <= 0)
        return;
    if (thread->is_blocked && !thread->was_caught)
        threads->missed += record->sample.time - thread->switched_at;
    thread->pid = record->sample.pid;
    thread->switched_at = record->sample.time;
    thread->is_blocked = thread->awaits_look = blocks;
    thread->was_caught = thread->is_among_lock_waits = false;
    if (blocks)
        ask_for_look(threads, thread);
}

static void take_exit(struct watched_threads *threads, const struct record *record)
{
    struct watched_thread *thread = watched_threads_find(threads, record->body.task.tid);
    if (thread && thread->known_since <= record->sample.time) {
        map_remove(&threads->by_tid, (uint32_t)thread->tid);
        free(thread);
    }
}

/* Each may have woken unseen, and blocked somewhere else. */
static void take_loss(struct watched_threads *threads, const struct record *record)
{
    map_for_each (entry, &threads->by_tid) {
        struct watched_thread *thread = entry->value.pointer;
        if (thread->is_blocked)
            ask_for_look(threads, thread);
    }
}

/* `types` has a bit for each type of record to take. */
static void take_each(struct watched_threads *threads, const struct metadata *live,
                      struct bytes records, uint64_t types,
                      void (*take)(struct watched_threads *, const struct record *))
{
    for (size_t at = 0; at < records.size;) {
        const struct perf_event_header *header = (const void *)(records.data + at);
        struct record record;
        if (header->type < 64 && types & BIT(header->type) && record_decode(live, header, &record))
            take(threads, &record);
        at += header->size;
    }
}

void watched_threads_follow(struct watched_threads *threads, const struct metadata *live,
                            bool follows_forks, const byte_vec *records, size_t start)
{
    if (start == records->count)
        return;
    struct bytes news = {records->items + start, records->count - start};
    uint64_t starts = BIT(PERF_RECORD_COMM) | (follows_forks ? BIT(PERF_RECORD_FORK) : 0);
    take_each(threads, live, news, starts, take_start);
    take_each(threads, live, news, BIT(PERF_RECORD_SWITCH), take_switch);
    take_each(threads, live, news, BIT(PERF_RECORD_LOST), take_loss);
    take_each(threads, live, news, BIT(PERF_RECORD_EXIT), take_exit);
}

static pid_t inner_tid_of(struct watched_thread *thread, const struct host *host)
{
    struct thread_status status;
    /* One that has not left its CPU yet has had no record with its process. */
    if (!thread->pid && !thread->inner_tid && thread_read_status(host, thread->tid, &status))
        thread->pid = status.pid;
    return thread->inner_tid = thread->inner_tid ?: inner_thread_id(thread->tid);
}

struct watched_thread *watched_threads_find_inner(struct watched_threads *threads,
                                                  const struct host *host, pid_t pid,
                                                  pid_t inner_tid, bool may_be_foreign)
{
    struct watched_thread *same = watched_threads_find(threads, inner_tid);
    if (same && inner_tid_of(same, host) == inner_tid && (same->pid == pid || may_be_foreign))
        return same;
    map_for_each (entry, &threads->by_tid) {
        struct watched_thread *thread = entry->value.pointer;
        if ((!thread->pid || thread->pid == pid) && inner_tid_of(thread, host) == inner_tid &&
            thread->pid == pid)
            return thread;
    }
    return NULL;
}

void watched_threads_free(struct watched_threads *threads)
{
    map_for_each (entry, &threads->by_tid)
        free(entry->value.pointer);
    map_free(&threads->by_tid);
    vec_free(&threads->sleepers);
}
