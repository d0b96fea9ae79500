#include "report/thread_lists.h"

#include "base/escape.h"

#include <inttypes.h>

#define DEEPEST_INDENT 256

struct listed_task {
    uint64_t parent; /* its tid plus one, or 0 */
    const struct thread *thread;
    int depth;
};

typedef VEC(struct listed_task) listed_task_vec;

static void note_parent(void *parents, const struct record *record)
{
    const struct task_record *task = &record->body.task;
    if (record->header->type == PERF_RECORD_FORK && task->parent_tid >= 0 &&
        task->parent_tid != task->tid)
        map_put_number(parents, (uint32_t)task->tid, (uint64_t)task->parent_tid + 1);
}

static int compare_tasks(const void *left, const void *right)
{
    const struct listed_task *a = left;
    const struct listed_task *b = right;
    return COMPARE(a->parent, b->parent) ?: COMPARE(a->thread->tid, b->thread->tid);
}

/* The first of them ends up on top. */
static void push_children(listed_task_vec *stack, const listed_task_vec *all, uint64_t parent,
                          int depth)
{
    for (size_t i = vec_rank(all, parent, parent); i-- && all->items[i].parent == parent;)
        vec_push(stack, (struct listed_task){
                            .parent = parent, .thread = all->items[i].thread, .depth = depth});
}

void print_task_tree(struct output *out, struct session *session)
{
    struct sample_source *source = session->source;
    struct map parents = {0};
    source->listener = (struct record_listener){.hear = note_parent, .context = &parents};
    for (struct resolved_sample sample; session_next(session, &sample);)
        continue;
    source->listener = (struct record_listener){0};
    tasks_thread(&source->tasks, 0, 0); /* perf always lists the idle task */

    listed_task_vec all = {0};
    listed_task_vec stack = {0};
    sparse_for_each (item, &source->tasks.threads) {
        const struct thread *thread = *item;
        if (thread->tid >= 0)
            vec_push(&all,
                     (struct listed_task){.parent = map_get(&parents, (uint32_t)thread->tid).number,
                                          .thread = thread});
    }
    vec_sort(&all, compare_tasks);
    put_format(out, "# %8s %8s %8s  %s\n", "pid", "tid", "ppid", "comm");
    for (push_children(&stack, &all, 0, 0); stack.count;) {
        struct listed_task task = stack.items[--stack.count];
        /* perf indents as if the idle task had started all the others. */
        task.depth += !task.parent && task.thread->tid;
        put_format(out, "  %8d %8d %8d |", task.thread->pid, task.thread->tid,
                   (int)(task.parent - 1));
        put_repeated(out, ' ', MIN(task.depth, DEEPEST_INDENT));
        put_name(out, task.thread->name, 0);
        put_char(out, '\n');
        push_children(&stack, &all, (uint64_t)task.thread->tid + 1, task.depth + 1);
    }
    vec_free(&stack);
    vec_free(&all);
    map_free(&parents);
}

/* Each member of a group leaves a record, which may have the counts of the others too. */
static uint64_t take_own_count(struct cursor *body, const struct record *record)
{
    uint64_t format = record->event->attr.read_format;
    uint64_t first = cursor_u64(body);
    if (!(format & PERF_FORMAT_GROUP))
        return first;
    cursor_take(body, format & PERF_FORMAT_TOTAL_TIME_ENABLED ? sizeof first : 0);
    cursor_take(body, format & PERF_FORMAT_TOTAL_TIME_RUNNING ? sizeof first : 0);
    for (uint64_t left = first; left && !body->failed; left--) {
        uint64_t value = cursor_u64(body);
        if (!(format & PERF_FORMAT_ID) || cursor_u64(body) == record->sample.id)
            return value;
        cursor_take(body, format & PERF_FORMAT_LOST ? sizeof first : 0);
    }
    return 0;
}

static void add_count(void *context, const struct record *record)
{
    struct thread_counts *counts = context;
    if (record->header->type != PERF_RECORD_READ || !record->event)
        return;
    struct cursor body = record_body(record->header);
    int32_t pid = (int32_t)cursor_u32(&body);
    int32_t tid = (int32_t)cursor_u32(&body);
    uint64_t value = take_own_count(&body, record);
    if (body.failed)
        return;
    uint64_t key = key_pair((uint32_t)pid, (uint32_t)tid);
    if (!map_get(&counts->numbers, key).number) {
        vec_push(&counts->threads, (struct counted_thread){.pid = pid, .tid = tid});
        map_put_number(&counts->numbers, key, counts->threads.count);
    }
    struct counted_thread *thread =
        &counts->threads.items[map_get(&counts->numbers, key).number - 1];
    *vec_slot(&thread->values, record->event->index) += value;
}

void thread_counts_listen(struct thread_counts *counts, struct session *session)
{
    session->source->listener = (struct record_listener){.hear = add_count, .context = counts};
}

static int column_width(const struct thread_counts *counts, const struct recorded_event *event)
{
    uint64_t highest = 0;
    vec_for_each (thread, &counts->threads)
        if (event->index < thread->values.count)
            highest = MAX(highest, thread->values.items[event->index]);
    int digits = 1;
    while (highest /= 10)
        digits++;
    return MAX(name_width(event->name), digits);
}

static void put_count_table(struct output *out, const struct thread_counts *counts,
                            const struct metadata *metadata)
{
    VEC(int) widths = {0}; /* by event; 0 for one without counts */
    put_format(out, "# %7s %7s", "PID", "TID");
    vec_for_each (event, &metadata->events) {
        bool is_counted = (*event)->attr.inherit_stat && !event_is_dummy(*event);
        vec_push(&widths, is_counted ? column_width(counts, *event) + 2 : 0);
        if (is_counted)
            put_name(out, (*event)->name, vec_last(&widths));
    }
    vec_for_each (thread, &counts->threads) {
        put_format(out, "\n  %7d %7d", thread->pid, thread->tid);
        for (size_t event = 0; event < widths.count; event++)
            if (widths.items[event])
                put_unsigned(out, *vec_slot(&thread->values, event), widths.items[event]);
    }
    put_char(out, '\n');
    vec_free(&widths);
}

bool print_thread_counts(struct output *out, struct thread_counts *counts, struct session *session)
{
    bool has_any = counts->threads.count;
    session->source->listener = (struct record_listener){0};
    if (has_any)
        put_count_table(out, counts, session->source->metadata);
    vec_for_each (thread, &counts->threads)
        vec_free(&thread->values);
    vec_free(&counts->threads);
    map_free(&counts->numbers);
    return has_any;
}
