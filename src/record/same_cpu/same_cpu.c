#include "record/same_cpu/same_cpu.h"

#include "base/clock.h"
#include "base/map.h"
#include "record/same_cpu/proof.h"

#include <unistd.h>

#define IDLE_TIME (5 * NS_PER_S)
#define SNAPSHOT_LIFE NS_PER_S
#define THREAD_LIMIT 4096
#define WAITING_SIZE_LIMIT (128 * MIB)

struct same_cpu {
    struct same_cpu_options options;
    struct readers readers;
    pid_t own_pid;
    int clock;
    struct proof proof;

    pthread_mutex_t lock; /* for the rest; nothing slow is done under it */
    struct map threads;   /* by tid */
    struct map proved;    /* snapshots, by snapshot_key() */
    size_t waiting_size;  /* of their buffers */
    VEC(struct snapshot *) spare;
    uint64_t failures[OBSTACLE_COUNT];
};

static uint64_t snapshot_key(int32_t tid, uint64_t time)
{
    return time ^ (uint64_t)(uint32_t)tid << 40;
}

struct paused_thread *same_cpu_hold(struct same_cpu *same_cpu, pid_t tid)
{
    pthread_mutex_lock(&same_cpu->lock);
    struct paused_thread *thread = map_get(&same_cpu->threads, (uint32_t)tid).pointer;
    if (!thread && same_cpu->threads.count < THREAD_LIMIT) {
        thread = paused_thread_new(tid, same_cpu->clock, same_cpu->options.state_size);
        map_put_pointer(&same_cpu->threads, (uint32_t)tid, thread);
    }
    if (thread && thread->is_held)
        thread = NULL;
    else if (thread)
        thread->is_held = true;
    pthread_mutex_unlock(&same_cpu->lock);
    return thread;
}

void same_cpu_release(struct same_cpu *same_cpu, struct paused_thread *thread)
{
    pthread_mutex_lock(&same_cpu->lock);
    same_cpu->failures[thread->obstacle]++;
    thread->is_held = false;
    pthread_mutex_unlock(&same_cpu->lock);
}

/* Returns NULL if too many are waiting to be taken. */
static struct snapshot *get_snapshot(struct same_cpu *same_cpu)
{
    pthread_mutex_lock(&same_cpu->lock);
    bool has_room = same_cpu->waiting_size < WAITING_SIZE_LIMIT;
    struct snapshot *snapshot = !has_room ? NULL
                                : same_cpu->spare.count
                                    ? same_cpu->spare.items[--same_cpu->spare.count]
                                    : xcalloc(1, sizeof *snapshot);
    pthread_mutex_unlock(&same_cpu->lock);
    return snapshot;
}

void same_cpu_give_back(struct same_cpu *same_cpu, struct snapshot *snapshot)
{
    snapshot_clear(snapshot);
    pthread_mutex_lock(&same_cpu->lock);
    vec_push(&same_cpu->spare, snapshot);
    pthread_mutex_unlock(&same_cpu->lock);
}

static bool keep(struct same_cpu *same_cpu, struct snapshot *snapshot, bool is_proved)
{
    uint64_t key = snapshot_key(snapshot->tid, snapshot->time);
    pthread_mutex_lock(&same_cpu->lock);
    bool is_kept = is_proved && !map_get(&same_cpu->proved, key).pointer;
    if (is_kept) {
        map_put_pointer(&same_cpu->proved, key, snapshot);
        same_cpu->waiting_size += snapshot->bytes.capacity;
    }
    same_cpu->failures[OBSTACLE_LATE] += !is_proved;
    pthread_mutex_unlock(&same_cpu->lock);
    return is_kept;
}

static void read_at_sample(void *context, const struct record *record)
{
    struct same_cpu *same_cpu = context;
    const struct sample *sample = &record->sample;
    if (sample->tid <= 0 || sample->pid == same_cpu->own_pid)
        return;
    struct snapshot *snapshot = get_snapshot(same_cpu);
    struct paused_thread *thread = snapshot ? same_cpu_hold(same_cpu, sample->tid) : NULL;
    if (thread) {
        snapshot->tid = sample->tid;
        snapshot->time = sample->time;
        same_cpu->options.read(same_cpu->options.context, thread, record, snapshot);
        bool has_read = snapshot->parts.count || snapshot->findings.count;
        bool is_proved = has_read && proves_read(&same_cpu->proof, &thread->switches, sample);
        if (is_proved)
            thread->useful_at = monotonic_ns();
        same_cpu_release(same_cpu, thread);
        if (has_read && keep(same_cpu, snapshot, is_proved))
            return;
    }
    if (snapshot)
        same_cpu_give_back(same_cpu, snapshot);
}

struct same_cpu *same_cpu_new(const struct same_cpu_options *options)
{
    struct same_cpu *same_cpu = xmalloc(sizeof *same_cpu);
    *same_cpu = (struct same_cpu){
        .options = *options,
        .readers.options = {.recording = options->recording,
                            .on_sample = read_at_sample,
                            .context = same_cpu},
        .own_pid = getpid(),
        .clock = options->recording.live->events.items[0]->attr.clockid,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return same_cpu;
}

void same_cpu_switch(struct same_cpu *same_cpu, bool on)
{
    readers_switch(&same_cpu->readers, on);
}

static void remove_proved(struct same_cpu *same_cpu, const struct snapshot *snapshot)
{
    map_remove(&same_cpu->proved, snapshot_key(snapshot->tid, snapshot->time));
    same_cpu->waiting_size -= snapshot->bytes.capacity;
}

struct snapshot *same_cpu_take(struct same_cpu *same_cpu, const struct sample *sample)
{
    pthread_mutex_lock(&same_cpu->lock);
    struct snapshot *snapshot =
        map_get(&same_cpu->proved, snapshot_key(sample->tid, sample->time)).pointer;
    if (snapshot && snapshot->tid == sample->tid)
        remove_proved(same_cpu, snapshot);
    else
        snapshot = NULL;
    pthread_mutex_unlock(&same_cpu->lock);
    return snapshot;
}

static void forget(struct same_cpu *same_cpu, uint64_t useful_before, uint64_t sampled_before,
                   bool frees_spare)
{
    VEC(struct paused_thread *) threads = {0};
    VEC(struct snapshot *) snapshots = {0};
    pthread_mutex_lock(&same_cpu->lock);
    map_for_each (entry, &same_cpu->threads) {
        struct paused_thread *thread = entry->value.pointer;
        if (!thread->is_held && thread->useful_at < useful_before)
            vec_push(&threads, thread);
    }
    vec_for_each (thread, &threads)
        map_remove(&same_cpu->threads, (uint32_t)(*thread)->tid);
    map_for_each (entry, &same_cpu->proved) {
        struct snapshot *snapshot = entry->value.pointer;
        if (snapshot->time < sampled_before)
            vec_push(&snapshots, snapshot);
    }
    vec_for_each (snapshot, &snapshots)
        remove_proved(same_cpu, *snapshot);
    while (frees_spare && same_cpu->spare.count)
        vec_push(&snapshots, same_cpu->spare.items[--same_cpu->spare.count]);
    pthread_mutex_unlock(&same_cpu->lock);

    vec_for_each (thread, &threads)
        paused_thread_free(*thread);
    vec_for_each (snapshot, &snapshots) {
        snapshot_free(*snapshot);
        free(*snapshot);
    }
    vec_free(&threads);
    vec_free(&snapshots);
}

void same_cpu_tidy(struct same_cpu *same_cpu, uint64_t time)
{
    uint64_t now = monotonic_ns();
    forget(same_cpu, now - MIN(now, IDLE_TIME), time - MIN(time, SNAPSHOT_LIFE),
           !same_cpu->readers.are_on);
}

struct obstacle_count same_cpu_obstacle(struct same_cpu *same_cpu)
{
    /* Nobody counts the samples on a CPU without a reader. */
    if (same_cpu->readers.obstacle)
        return (struct obstacle_count){.obstacle = same_cpu->readers.obstacle, .count = UINT64_MAX};
    struct obstacle_count worst = {0};
    pthread_mutex_lock(&same_cpu->lock);
    for (enum same_cpu_obstacle each = OBSTACLE_REFUSED; each < OBSTACLE_COUNT; each++)
        if (same_cpu->failures[each] > worst.count)
            worst = (struct obstacle_count){.obstacle = each, .count = same_cpu->failures[each]};
    pthread_mutex_unlock(&same_cpu->lock);
    return worst;
}

void same_cpu_free(struct same_cpu *same_cpu)
{
    readers_free(&same_cpu->readers);
    forget(same_cpu, UINT64_MAX, UINT64_MAX, true);
    map_free(&same_cpu->threads);
    map_free(&same_cpu->proved);
    vec_free(&same_cpu->spare);
    free(same_cpu);
}
