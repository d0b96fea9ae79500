#include "perfdata/heap_log.h"

#include "perfdata/extension.h"

/* A message then fits into one record. */
#define MESSAGE_SIZE (32 * KIB)

bool metadata_has_heap(const struct metadata *metadata)
{
    vec_for_each (event, &metadata->events)
        if (event_is_heap(*event))
            return true;
    return false;
}

/* Zigzag: the sign goes into the lowest bit. */
static void pack_difference(byte_vec *out, uint64_t value, uint64_t earlier)
{
    uint64_t difference = value - earlier;
    pack_varint(out, difference << 1 ^ -(difference >> 63));
}

static uint64_t take_difference(struct cursor *cursor)
{
    uint64_t coded = cursor_varint(cursor);
    return coded >> 1 ^ -(coded & 1);
}

void heap_log_add(struct heap_log_writer *log, struct heap_step step, byte_vec *out)
{
    pack_varint(&log->message, step.kind);
    pack_difference(&log->message, step.time, log->last.time);
    pack_difference(&log->message, step.id, log->last.id);
    pack_varint(&log->message, step.bytes);
    if (step.kind == HEAP_ALLOCATED)
        pack_varint(&log->message, step.size);
    log->last = step;
    if (log->message.count >= MESSAGE_SIZE)
        heap_log_flush(log, out);
}

void heap_log_flush(struct heap_log_writer *log, byte_vec *out)
{
    if (log->message.count)
        extension_pack(out, EXTENSION_HEAP, packed(&log->message));
    vec_free(&log->message);
    log->last = (struct heap_step){0};
}

void heap_log_pack(struct heap_step step, byte_vec *out)
{
    struct heap_log_writer log = {0};
    heap_log_add(&log, step, out);
    heap_log_flush(&log, out);
}

const struct heap_step *heap_log_next(struct heap_log_reader *log)
{
    struct cursor *cursor = &log->cursor;
    if (!cursor->left)
        return NULL;
    uint64_t kind = cursor_varint(cursor);
    if (kind >= HEAP_STEP_KINDS)
        return cursor_fail(cursor);
    log->step.kind = (enum heap_step_kind)kind;
    log->step.time += take_difference(cursor);
    log->step.id += take_difference(cursor);
    log->step.bytes = cursor_varint(cursor);
    log->step.size = kind == HEAP_ALLOCATED ? cursor_varint(cursor) : 0;
    return cursor->failed ? NULL : &log->step;
}
