#include "record/sinks/heap_snapshot.h"

#include "perfdata/extension.h"
#include "perfdata/heap_log.h"

struct held_block {
    struct perf_event_header *sample; /* or NULL */
    uint64_t bytes, size;
    bool is_logged, is_gone;
};

static struct held_block *block_of(struct heap_snapshot *snapshot, uint64_t id)
{
    struct held_block *block = map_get(&snapshot->blocks, id).pointer;
    if (!block)
        map_put_pointer(&snapshot->blocks, id, block = xcalloc(1, sizeof *block));
    return block;
}

static void free_block(struct held_block *block)
{
    free(block->sample);
    free(block);
}

static void forget_if_done(struct heap_snapshot *snapshot, uint64_t id, struct held_block *block)
{
    if (!block->is_gone || !block->sample)
        return;
    map_remove(&snapshot->blocks, id);
    free_block(block);
}

static void apply_step(struct heap_snapshot *snapshot, const struct heap_step *step)
{
    snapshot->has_heap = true;
    snapshot->time = MAX(snapshot->time, step->time);
    if (step->kind == HEAP_RESIDENT)
        snapshot->resident = step->bytes;
    if (step->kind > HEAP_ABANDONED)
        return;
    struct held_block *block = block_of(snapshot, step->id);
    block->is_logged = true;
    block->size = step->size ?: block->size;
    block->bytes =
        step->kind == HEAP_ALLOCATED ? step->bytes : block->bytes - MIN(step->bytes, block->bytes);
    block->is_gone = step->kind != HEAP_ALLOCATED && !block->bytes;
    forget_if_done(snapshot, step->id, block);
}

void heap_snapshot_apply(struct heap_snapshot *snapshot, const struct record *record)
{
    snapshot->time = MAX(snapshot->time, record->sample.time);
    if (record->header->type == PERF_RECORD_SAMPLE && event_is_heap(record->event)) {
        struct held_block *block = block_of(snapshot, record->sample.address);
        free(block->sample);
        block->sample = xmemdup(record->header, record->header->size);
        snapshot->has_heap = true;
        forget_if_done(snapshot, record->sample.address, block);
    } else if (is_extension_record(record->header)) {
        struct heap_log_reader log =
            heap_log_over(extension_content(record->header, EXTENSION_HEAP));
        for (const struct heap_step *step; (step = heap_log_next(&log));)
            apply_step(snapshot, step);
    }
}

/* The file does not know the threads that have ended, so their blocks go to their process. */
static void carry_sample_over(const struct held_block *block, const struct metadata *stored,
                              const struct tasks *tasks, uint64_t time, byte_vec *out)
{
    struct record record;
    struct sample *sample = &record.sample;
    if (!block->sample || !record_decode(stored, block->sample, &record))
        return;
    const struct thread *thread = tasks_peek(tasks, sample->tid);
    if (!thread || thread->has_ended || thread->pid != sample->pid)
        sample->tid = sample->pid;
    sample->misc |= HEAP_MISC_CARRIED_OVER;
    sample->time = time;
    sample_encode(&record.event->attr, sample, out);
}

void heap_snapshot_describe(const struct heap_snapshot *snapshot, const struct metadata *stored,
                            const struct tasks *tasks, byte_vec *out)
{
    if (!snapshot->has_heap)
        return;
    uint64_t time = snapshot->time;
    struct heap_log_writer log = {0};
    heap_log_add(&log, (struct heap_step){.kind = HEAP_FILE_BEGINS, .time = time}, out);
    if (snapshot->resident)
        heap_log_add(
            &log,
            (struct heap_step){.kind = HEAP_RESIDENT, .time = time, .bytes = snapshot->resident},
            out);
    map_for_each (entry, &snapshot->blocks) {
        const struct held_block *block = entry->value.pointer;
        carry_sample_over(block, stored, tasks, time, out);
        if (block->is_logged)
            heap_log_add(&log,
                         (struct heap_step){.kind = HEAP_ALLOCATED,
                                            .time = time,
                                            .id = entry->key,
                                            .bytes = block->bytes,
                                            .size = block->size},
                         out);
        if (block->is_gone)
            heap_log_add(&log,
                         (struct heap_step){.kind = HEAP_RELEASED, .time = time, .id = entry->key},
                         out);
    }
    heap_log_flush(&log, out);
}

void heap_snapshot_free(struct heap_snapshot *snapshot)
{
    map_for_each (entry, &snapshot->blocks)
        free_block(entry->value.pointer);
    map_free(&snapshot->blocks);
}
