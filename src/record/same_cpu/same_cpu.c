#include "record/same_cpu/same_cpu.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "measure/sampling.h"
#include "record/same_cpu/proof.h"
#include "record/same_cpu/snapshot_store.h"

#include <unistd.h>

#define IDLE_TIME (5 * NS_PER_S)
#define SNAPSHOT_LIFE NS_PER_S
#define TIDYING_INTERVAL (500 * NS_PER_MS)
#define OVERWRITTEN_FOR_EACH_CPU 32768
#define THREAD_LIMIT 4096

struct same_cpu_client {
    struct same_cpu *all;
    struct same_cpu_client_options options;
    atomic_bool is_on;
    struct snapshot_store snapshots;
    atomic_uint_least64_t failures[OBSTACLE_COUNT];
};

struct same_cpu {
    struct same_cpu_client clients[SAME_CPU_CLIENT_LIMIT];
    size_t client_count;
    pid_t own_pid;
    bool is_ruled_out, overwrites;
    struct proof proof;
    uint64_t tidied_at;

    pthread_mutex_t switching;
    struct readers readers;

    pthread_mutex_t lock; /* for the rest; nothing slow is done under it */
    struct map threads;   /* by tid */
    pthread_cond_t was_released;
};

static struct paused_thread *hold(struct same_cpu *same_cpu, pid_t tid, bool waits)
{
    pthread_mutex_lock(&same_cpu->lock);
    struct paused_thread *thread;
    while ((thread = map_get(&same_cpu->threads, (uint32_t)tid).pointer) && thread->is_held &&
           waits)
        pthread_cond_wait(&same_cpu->was_released, &same_cpu->lock);
    if (!thread && same_cpu->threads.count < THREAD_LIMIT) {
        thread = paused_thread_new(tid, same_cpu->proof.clock);
        map_put_pointer(&same_cpu->threads, (uint32_t)tid, thread);
    }
    if (thread && thread->is_held)
        thread = NULL;
    else if (thread)
        thread->is_held = true;
    pthread_mutex_unlock(&same_cpu->lock);
    return thread;
}

static void release(struct same_cpu *same_cpu, struct paused_thread *thread, bool was_useful)
{
    pthread_mutex_lock(&same_cpu->lock);
    if (was_useful)
        thread->useful_at = monotonic_ns();
    thread->is_held = false;
    pthread_mutex_unlock(&same_cpu->lock);
    pthread_cond_broadcast(&same_cpu->was_released);
}

/* Takes NULL. */
static struct paused_thread *hand_to(struct same_cpu_client *client, struct paused_thread *thread)
{
    if (!thread)
        return NULL;
    void **state = &thread->states[client - client->all->clients];
    thread->state = *state = *state ?: xcalloc(1, client->options.state_size);
    return thread;
}

struct paused_thread *same_cpu_hold(struct same_cpu_client *client, pid_t tid)
{
    return hand_to(client, hold(client->all, tid, false));
}

struct paused_thread *same_cpu_await(struct same_cpu_client *client, pid_t tid)
{
    return hand_to(client, hold(client->all, tid, true));
}

void same_cpu_release(struct same_cpu_client *client, struct paused_thread *thread)
{
    client->failures[thread->obstacle]++;
    release(client->all, thread, false);
}

struct snapshot *same_cpu_take(struct same_cpu_client *client, const struct sample *sample)
{
    return snapshot_store_take(&client->snapshots, sample);
}

void same_cpu_give_back(struct same_cpu_client *client, struct snapshot *snapshot)
{
    snapshot_store_give_back(&client->snapshots, snapshot);
}

static bool is_empty(const struct snapshot *snapshot)
{
    return !snapshot->parts.count && !snapshot->findings.count;
}

void same_cpu_keep(struct same_cpu_client *client, const struct sample *sample,
                   struct bytes findings)
{
    struct snapshot *snapshot = snapshot_store_lend(&client->snapshots, sample);
    if (!snapshot)
        return;
    vec_append(&snapshot->findings, findings.data, findings.size);
    pthread_mutex_lock(&client->all->lock);
    struct paused_thread *thread = map_get(&client->all->threads, (uint32_t)sample->tid).pointer;
    if (thread)
        thread->useful_at = monotonic_ns();
    pthread_mutex_unlock(&client->all->lock);
    snapshot_store_keep(&client->snapshots, snapshot);
}

/* Returns whether any has read something. */
static bool let_clients_read(struct same_cpu *same_cpu, struct paused_thread *thread,
                             const struct record *record, struct snapshot **snapshots)
{
    bool is_wait = attr_samples_waits(&record->event->attr);
    bool has_read = false;
    for (size_t i = 0; i < same_cpu->client_count; i++) {
        struct same_cpu_client *client = &same_cpu->clients[i];
        if (!client->is_on || (is_wait && !client->options.reads_at_waits) ||
            !(snapshots[i] = snapshot_store_lend(&client->snapshots, &record->sample)))
            continue;
        hand_to(client, thread);
        client->options.read(client->options.context, thread, record, snapshots[i]);
        has_read |= !is_empty(snapshots[i]);
    }
    return has_read;
}

static void read_at_sample(void *context, const struct record *record)
{
    struct same_cpu *same_cpu = context;
    const struct sample *sample = &record->sample;
    struct paused_thread *thread = sample->tid > 0 && sample->pid != same_cpu->own_pid
                                       ? hold(same_cpu, sample->tid, false)
                                       : NULL;
    if (!thread)
        return;
    struct snapshot *snapshots[SAME_CPU_CLIENT_LIMIT] = {0};
    struct proof_start start = proof_begin(&same_cpu->proof, &thread->switches);
    bool has_read = let_clients_read(same_cpu, thread, record, snapshots);
    bool is_proved = has_read && proves_read(&same_cpu->proof, start, &thread->switches, sample);
    if (has_read)
        paused_thread_open(thread); /* later proofs are quicker with its switch log */

    for (size_t i = 0; i < same_cpu->client_count; i++) {
        struct same_cpu_client *client = &same_cpu->clients[i];
        if (!snapshots[i])
            continue;
        client->failures[thread->obstacle] += !is_proved;
        client->failures[OBSTACLE_LATE] += !is_proved && !is_empty(snapshots[i]);
        if (is_proved && !is_empty(snapshots[i]))
            snapshot_store_keep(&client->snapshots, snapshots[i]);
        else
            snapshot_store_give_back(&client->snapshots, snapshots[i]);
    }
    release(same_cpu, thread, is_proved);
}

/* Each read is a context switch, so it would change what these events measure. Waits are
 * timed, not counted, so they change no more than the program does. */
static bool samples_the_scheduler(const struct event *event, bool only_counts_threads)
{
    if (event_samples_waits(event) || event_samples_wakers(event))
        return false;
    return (event->attr.context_switch && !only_counts_threads) ||
           event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           (event->tracepoint && starts_with(event->tracepoint, "sched:"));
}

struct same_cpu *same_cpu_new(const struct same_cpu_recording *recording)
{
    struct same_cpu *same_cpu = xmalloc(sizeof *same_cpu);
    *same_cpu = (struct same_cpu){
        .readers.options = {.recording = *recording,
                            .on_sample = read_at_sample,
                            .context = same_cpu},
        .own_pid = getpid(),
        .proof.clock = recording->live->events.items[0]->attr.clockid,
        .switching = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .was_released = PTHREAD_COND_INITIALIZER,
    };
    vec_for_each (event, &recording->descriptors->events->all) {
        same_cpu->is_ruled_out |= samples_the_scheduler(event, recording->only_counts_threads);
        same_cpu->overwrites |= event->attr.write_backward;
    }
    return same_cpu;
}

bool same_cpu_can_read(const struct same_cpu *same_cpu, const struct perf_event_attr *attr)
{
    return !same_cpu->is_ruled_out && attr_suits_readers(attr);
}

bool same_cpu_is_on(const struct same_cpu *same_cpu)
{
    return same_cpu && same_cpu->readers.state != READERS_OFF;
}

struct same_cpu_client *same_cpu_add_client(struct same_cpu *same_cpu,
                                            const struct same_cpu_client_options *options)
{
    if (same_cpu->client_count == SAME_CPU_CLIENT_LIMIT)
        abort();
    struct same_cpu_client *client = &same_cpu->clients[same_cpu->client_count++];
    *client = (struct same_cpu_client){
        .all = same_cpu, .options = *options, .snapshots = SNAPSHOT_STORE_EMPTY};
    return client;
}

void same_cpu_switch(struct same_cpu_client *client, bool on)
{
    struct same_cpu *same_cpu = client->all;
    if (on == client->is_on || same_cpu->is_ruled_out)
        return;
    pthread_mutex_lock(&same_cpu->switching);
    client->is_on = on;
    enum readers_state wanted = READERS_OFF;
    for (const struct same_cpu_client *each = same_cpu->clients;
         each < same_cpu->clients + same_cpu->client_count; each++)
        if (each->is_on)
            wanted = each->options.reads_at_waits ? READERS_AT_WAITS_TOO : MAX(wanted, READERS_ON);
    readers_switch(&same_cpu->readers, wanted);
    pthread_mutex_unlock(&same_cpu->switching);
}

static void forget_threads(struct same_cpu *same_cpu, uint64_t useful_before)
{
    VEC(struct paused_thread *) threads = {0};
    pthread_mutex_lock(&same_cpu->lock);
    map_for_each (entry, &same_cpu->threads) {
        struct paused_thread *thread = entry->value.pointer;
        if (!thread->is_held && thread->useful_at < useful_before)
            vec_push(&threads, thread);
    }
    vec_for_each (thread, &threads)
        map_remove(&same_cpu->threads, (uint32_t)(*thread)->tid);
    pthread_mutex_unlock(&same_cpu->lock);

    vec_for_each (thread, &threads) {
        for (size_t i = 0; i < same_cpu->client_count; i++)
            if ((*thread)->states[i] && same_cpu->clients[i].options.free_state)
                same_cpu->clients[i].options.free_state((*thread)->states[i]);
        paused_thread_free(*thread);
    }
    vec_free(&threads);
}

void same_cpu_tidy(struct same_cpu *same_cpu, uint64_t time)
{
    uint64_t now = monotonic_ns();
    if (now - same_cpu->tidied_at < TIDYING_INTERVAL)
        return;
    same_cpu->tidied_at = now;
    forget_threads(same_cpu, now - MIN(now, IDLE_TIME));
    /* Nobody comes for those whose samples were overwritten. */
    size_t cpus = same_cpu->readers.options.recording.rings->by_cpu.count;
    for (size_t i = 0; i < same_cpu->client_count; i++) {
        struct same_cpu_client *client = &same_cpu->clients[i];
        snapshot_store_forget(&client->snapshots, time - MIN(time, SNAPSHOT_LIFE),
                              same_cpu->overwrites ? OVERWRITTEN_FOR_EACH_CPU * cpus : SIZE_MAX);
        if (!client->is_on)
            snapshot_store_free_spare(&client->snapshots);
    }
}

struct obstacle_count same_cpu_obstacle(struct same_cpu_client *client)
{
    struct same_cpu *same_cpu = client->all;
    /* Nobody counts the samples on a CPU without a reader. */
    if (same_cpu->readers.obstacle)
        return (struct obstacle_count){.obstacle = same_cpu->readers.obstacle, .count = UINT64_MAX};
    struct obstacle_count worst = {0};
    for (enum same_cpu_obstacle each = OBSTACLE_REFUSED; each < OBSTACLE_COUNT; each++)
        if (client->failures[each] > worst.count)
            worst = (struct obstacle_count){.obstacle = each, .count = client->failures[each]};
    return worst;
}

void same_cpu_free(struct same_cpu *same_cpu)
{
    if (!same_cpu)
        return;
    readers_free(&same_cpu->readers);
    forget_threads(same_cpu, UINT64_MAX);
    for (size_t i = 0; i < same_cpu->client_count; i++)
        snapshot_store_free(&same_cpu->clients[i].snapshots);
    map_free(&same_cpu->threads);
    free(same_cpu);
}
