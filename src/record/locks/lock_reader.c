#include "record/locks/lock_reader.h"

#include "base/pack.h"
#include "host/namespaces.h"

static void read_at_sample(void *context, struct paused_thread *thread, const struct record *record,
                           struct snapshot *snapshot)
{
    struct lock_reader *reader = context;
    struct lock_poll locks[HOT_LOCK_LIMIT];
    size_t count = hot_locks_poll(reader->locks, record->sample.pid, locks);
    struct memory memory = paused_thread_memory(thread);
    pid_t *inner_tid = thread->state;
    if (count && !*inner_tid)
        *inner_tid = inner_thread_id(thread->tid);
    for (size_t i = 0; i < count; i++) {
        struct held_lock held = {.lock = locks[i].waiter.lock};
        struct lock_status status = lock_status_of(&held.lock, memory);
        if (status.state == LOCK_HELD && status.owner == (uint32_t)*inner_tid)
            held.waiters = lock_poll_count(&locks[i], &(struct host){0}, memory, thread->tid);
        if (held.waiters > 0)
            pack_bytes(&snapshot->findings, &held, sizeof held);
    }
}

void lock_reader_start(struct lock_reader *reader, struct same_cpu *same_cpu,
                       struct hot_locks *locks)
{
    reader->locks = locks;
    reader->client = same_cpu_add_client(
        same_cpu, &(struct same_cpu_client_options){
                      .read = read_at_sample, .context = reader, .state_size = sizeof(pid_t)});
}

void lock_reader_tend(struct lock_reader *reader)
{
    if (reader->client)
        same_cpu_switch(reader->client, hot_locks_cool(reader->locks));
}

size_t lock_reader_take(struct lock_reader *reader, const struct sample *sample,
                        struct held_lock held[HOT_LOCK_LIMIT])
{
    struct snapshot *snapshot = reader->client ? same_cpu_take(reader->client, sample) : NULL;
    if (!snapshot)
        return 0;
    size_t size = snapshot->findings.count;
    memcpy(held, snapshot->findings.items, size);
    same_cpu_give_back(reader->client, snapshot);
    return size / sizeof *held;
}
