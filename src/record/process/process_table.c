#include "record/process/process_table.h"

#include "base/io.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct process_entry {
    struct live_process process;
    struct process_entry *earlier, *later; /* with the same pid */
    bool is_described, is_inspected;
    bool is_current; /* it has been inspected since its last exec */
    /* All that it has had, since another thread may be using one from before an exec. */
    VEC(int) roots, dumps;
};

static struct process_entry *latest_entry(const struct process_table *table, pid_t pid)
{
    return map_get(&table->latest, (uint32_t)pid).pointer;
}

static void note_exit(struct process_table *table, struct process_entry *entry, uint64_t time)
{
    if (!entry->process.exit_time)
        vec_push(&table->ended, entry);
    entry->process.exit_time = MAX(entry->process.exit_time, MAX(time, 1));
}

static struct process_entry *add_entry(struct process_table *table, pid_t pid, uint64_t start_time)
{
    struct process_entry *entry = xmalloc(sizeof *entry);
    struct process_entry *earlier = latest_entry(table, pid);
    *entry =
        (struct process_entry){.process = live_process_of(pid, start_time), .earlier = earlier};
    if (earlier) {
        earlier->later = entry;
        /* The record of its exit was lost. */
        if (!earlier->process.exit_time)
            note_exit(table, earlier, start_time);
    }
    map_put_pointer(&table->latest, (uint32_t)pid, entry);
    return entry;
}

static struct process_entry *entry_at(struct process_table *table, pid_t pid, uint64_t time)
{
    struct process_entry *entry = latest_entry(table, pid);
    if (!entry) {
        entry = add_entry(table, pid, 0);
        /* No record of its exit is to come. */
        if (kill(pid, 0) < 0 && errno == ESRCH)
            note_exit(table, entry, 0);
    }
    while (entry->earlier && entry->process.start_time > time)
        entry = entry->earlier;
    return entry;
}

static void note_start(struct process_table *table, pid_t pid, uint64_t time)
{
    struct process_entry *entry = latest_entry(table, pid);
    /* Procfs, or the ring of another CPU, may have told of it first. */
    if (!entry || entry->process.start_time || entry->process.exit_time)
        entry = add_entry(table, pid, time);
    entry->process.start_time = time;
    /* A child has its parent's maps. */
    entry->is_described = true;
}

void process_table_apply(struct process_table *table, const struct record *record)
{
    const struct perf_event_header *header = record->header;
    const struct task_record *task = &record->body.task;
    uint64_t time = record->sample.time;
    pthread_mutex_lock(&table->lock);
    if (header->type == PERF_RECORD_FORK && task->pid == task->tid) {
        note_start(table, task->pid, time);
    } else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC) {
        struct process_entry *entry = entry_at(table, record->body.comm.pid, time);
        entry->is_described = true; /* a new program reports its maps */
        entry->is_current = false;
    } else if (header->type == PERF_RECORD_EXIT && task->pid > 0) {
        struct process_entry *entry = entry_at(table, task->pid, time);
        if (task->pid == task->tid || entry->process.exit_time)
            note_exit(table, entry, time);
    }
    pthread_mutex_unlock(&table->lock);
}

bool process_table_take_undescribed(struct process_table *table, pid_t pid)
{
    pthread_mutex_lock(&table->lock);
    struct process_entry *entry = entry_at(table, pid, UINT64_MAX);
    bool was_described = entry->is_described;
    entry->is_described = true;
    pthread_mutex_unlock(&table->lock);
    return !was_described;
}

int process_table_keep_root(struct process_table *table, pid_t pid)
{
    pthread_mutex_lock(&table->roots_lock);
    int root = roots_hold(&table->roots, pid);
    pthread_mutex_unlock(&table->roots_lock);
    return root;
}

static struct process_entry *inspected(struct process_table *table, struct process_entry *entry)
{
    struct live_process *process = &entry->process;
    /* Once the pid is reused, procfs shows another. */
    if (!entry->is_current && !entry->later && live_process_inspect(process, &table->texts)) {
        process->root = process_table_keep_root(table, process->pid);
        if (process->root >= 0)
            vec_push(&entry->roots, process->root);
    }
    entry->is_current = entry->is_inspected = true;
    return entry;
}

struct live_process process_table_get_at(struct process_table *table, pid_t pid, uint64_t time)
{
    pthread_mutex_lock(&table->lock);
    struct live_process process = inspected(table, entry_at(table, pid, time))->process;
    pthread_mutex_unlock(&table->lock);
    return process;
}

struct live_process process_table_get(struct process_table *table, pid_t pid)
{
    return process_table_get_at(table, pid, UINT64_MAX);
}

uint64_t process_table_start_time(struct process_table *table, pid_t pid, uint64_t time)
{
    pthread_mutex_lock(&table->lock);
    uint64_t start_time = entry_at(table, pid, time)->process.start_time;
    pthread_mutex_unlock(&table->lock);
    return start_time;
}

void process_table_set_dump(struct process_table *table, pid_t pid, int fd)
{
    pthread_mutex_lock(&table->lock);
    struct process_entry *entry = inspected(table, entry_at(table, pid, UINT64_MAX));
    entry->process.dump = fd;
    vec_push(&entry->dumps, fd);
    pthread_mutex_unlock(&table->lock);
}

static void unlink_entry(struct process_table *table, const struct process_entry *entry)
{
    uint32_t pid = (uint32_t)entry->process.pid;
    if (entry->earlier)
        entry->earlier->later = entry->later;
    if (entry->later)
        entry->later->earlier = entry->earlier;
    else if (entry->earlier)
        map_put_pointer(&table->latest, pid, entry->earlier);
    else
        map_remove(&table->latest, pid);
}

static void free_entry(struct process_table *table, struct process_entry *entry)
{
    pthread_mutex_lock(&table->roots_lock);
    vec_for_each (root, &entry->roots)
        roots_drop(&table->roots, *root);
    pthread_mutex_unlock(&table->roots_lock);
    vec_for_each (dump, &entry->dumps)
        close(*dump);
    vec_free(&entry->roots);
    vec_free(&entry->dumps);
    free(entry);
}

static bool is_over(const struct process_entry *entry, const struct process_release *release)
{
    if (entry->later && entry->later->process.start_time <= release->time)
        return true;
    return entry->process.exit_time <= release->time &&
           !release->has_threads(release->context, entry->process.pid);
}

void process_table_release(struct process_table *table, const struct process_release *release)
{
    VEC(struct process_entry *) over = {0};
    size_t kept = 0;
    pthread_mutex_lock(&table->lock);
    vec_for_each (entry, &table->ended) {
        if (is_over(*entry, release)) {
            unlink_entry(table, *entry);
            vec_push(&over, *entry);
        } else {
            table->ended.items[kept++] = *entry;
        }
    }
    table->ended.count = kept;
    pthread_mutex_unlock(&table->lock);
    vec_for_each (entry, &over) {
        release->finish(release->context, &(*entry)->process);
        free_entry(table, *entry);
    }
    vec_free(&over);
}

void process_table_free(struct process_table *table)
{
    map_for_each (each, &table->latest) {
        for (struct process_entry *entry = each->value.pointer, *earlier; entry; entry = earlier) {
            earlier = entry->earlier;
            free_entry(table, entry);
        }
    }
    map_free(&table->latest);
    vec_free(&table->ended);
    roots_free(&table->roots);
    interner_free(&table->texts);
}
