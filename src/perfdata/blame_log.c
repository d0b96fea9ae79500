#include "perfdata/blame_log.h"

#include "perfdata/extension.h"

/* Small enough for one record, so that no other message can come between its parts. */
#define MESSAGE_SIZE (32 * KIB)

enum { CODE_CAUSE, CODE_HOLDER, CODE_UNKNOWN_HOLDER };

static void name_cause(struct blame_log_writer *log, struct wait_cause cause)
{
    struct cursor latest = cursor_over(log->cause.items, log->cause.count);
    struct wait_cause named = wait_cause_unpack(&latest);
    if (named.reason == cause.reason && strcmp(named.object, cause.object) == 0)
        return;
    log->cause.count = 0;
    wait_cause_pack(&log->cause, cause);
    pack_varint(&log->message, CODE_CAUSE);
    wait_cause_pack(&log->message, cause);
}

/* Entries are not in order, so the distance between two has its sign in the lowest bit. */
static uint64_t zigzag(uint64_t from, uint64_t to)
{
    return to >= from ? (to - from) << 1 : (from - to) << 1 | 1;
}

static uint64_t unzigzag(uint64_t from, uint64_t code)
{
    return code & 1 ? from - (code >> 1) : from + (code >> 1);
}

void blame_log_add(struct blame_log_writer *log, const struct blame_entry *entry, byte_vec *out)
{
    byte_vec *message = &log->message;
    name_cause(log, entry->cause);
    pack_varint(message, entry->is_holder_unknown ? CODE_UNKNOWN_HOLDER : CODE_HOLDER);
    pack_varint(message, (uint32_t)entry->tid);
    pack_varint(message, zigzag(log->time, entry->begin));
    pack_varint(message, entry->end - entry->begin);
    pack_varint(message, entry->waiting);
    log->time = entry->begin;
    if (message->count >= MESSAGE_SIZE)
        blame_log_flush(log, out);
}

void blame_log_flush(struct blame_log_writer *log, byte_vec *out)
{
    if (log->message.count)
        extension_pack(out, EXTENSION_BLAME, packed(&log->message));
    log->message.count = log->cause.count = log->time = 0;
}

void blame_log_writer_free(struct blame_log_writer *log)
{
    vec_free(&log->message);
    vec_free(&log->cause);
}

struct blame_log_reader blame_log_open(struct bytes message)
{
    return (struct blame_log_reader){.cursor = cursor_over(message.data, message.size),
                                     .entry.cause = UNKNOWN_WAIT_CAUSE};
}

const struct blame_entry *blame_log_next(struct blame_log_reader *log)
{
    struct cursor *cursor = &log->cursor;
    struct blame_entry *entry = &log->entry;
    while (cursor->left) {
        uint64_t code = cursor_varint(cursor);
        if (code == CODE_CAUSE) {
            entry->cause = wait_cause_unpack(cursor);
            continue;
        }
        entry->is_holder_unknown = code == CODE_UNKNOWN_HOLDER;
        entry->tid = (int32_t)cursor_varint(cursor);
        entry->begin = unzigzag(entry->begin, cursor_varint(cursor));
        entry->end = entry->begin + cursor_varint(cursor);
        entry->waiting = cursor_varint(cursor);
        if (!cursor->failed && code <= CODE_UNKNOWN_HOLDER && entry->begin <= entry->end)
            return entry;
        cursor_fail(cursor);
    }
    return NULL;
}
