#include "perfdata/unsampled_log.h"

#include "base/text.h"
#include "perfdata/extension.h"

#include <stdio.h>

/* Small enough for one record, so that no other message can come between its parts. */
#define MESSAGE_SIZE (32 * KIB)

enum { CODE_THREAD, CODE_FIRST_CAUSE };

void unsampled_log_begin(struct unsampled_log_writer *log)
{
    if (log->message.count)
        return;
    log->has_thread = false;
    pack_varint(&log->message, log->event);
    pack_varint(&log->message, log->period);
}

void unsampled_log_add(struct unsampled_log_writer *log, const struct unsampled_span *span,
                       byte_vec *out)
{
    byte_vec *message = &log->message;
    unsampled_log_begin(log);
    if (!log->has_thread || span->pid != log->pid || span->tid != log->tid ||
        !text_equal(span->name, log->name)) {
        log->has_thread = true;
        log->pid = span->pid;
        log->tid = span->tid;
        snprintf(log->name, sizeof log->name, "%s", span->name);
        pack_varint(message, CODE_THREAD);
        pack_varint(message, (uint32_t)log->pid);
        pack_varint(message, (uint32_t)log->tid);
        pack_text(message, log->name);
    }
    pack_varint(message, CODE_FIRST_CAUSE + span->cause);
    pack_varint(message, span->start);
    pack_varint(message, span->end - span->start);
    pack_varint(message, span->count);
    if (message->count >= MESSAGE_SIZE)
        unsampled_log_flush(log, out);
}

void unsampled_log_flush(struct unsampled_log_writer *log, byte_vec *out)
{
    if (log->message.count)
        extension_pack(out, EXTENSION_UNSAMPLED, packed(&log->message));
    log->message.count = 0;
}

void unsampled_log_writer_free(struct unsampled_log_writer *log)
{
    vec_free(&log->message);
}

struct unsampled_log_reader unsampled_log_open(struct bytes message)
{
    struct unsampled_log_reader log = {.cursor = cursor_over(message.data, message.size)};
    log.event = cursor_varint(&log.cursor);
    log.period = cursor_varint(&log.cursor);
    return log;
}

static bool read_span(struct unsampled_log_reader *log, uint64_t cause)
{
    struct unsampled_span *span = &log->span;
    uint64_t nanoseconds;
    span->cause = (enum unsampled_cause)cause;
    span->start = cursor_varint(&log->cursor);
    span->end = span->start + cursor_varint(&log->cursor);
    span->count = cursor_varint(&log->cursor);
    return !log->cursor.failed && cause < UNSAMPLED_CAUSES && span->name &&
           span->start <= span->end &&
           !__builtin_mul_overflow(span->count, log->period, &nanoseconds) && nanoseconds;
}

const struct unsampled_span *unsampled_log_next(struct unsampled_log_reader *log)
{
    struct cursor *cursor = &log->cursor;
    while (cursor->left) {
        uint64_t code = cursor_varint(cursor);
        if (code == CODE_THREAD) {
            log->span.pid = (int32_t)cursor_varint(cursor);
            log->span.tid = (int32_t)cursor_varint(cursor);
            log->span.name = cursor_text(cursor);
        } else if (read_span(log, code - CODE_FIRST_CAUSE)) {
            return &log->span;
        } else {
            cursor_fail(cursor);
        }
    }
    return NULL;
}

void unsampled_log_widen(const struct perf_event_header *header, uint64_t *first, uint64_t *last)
{
    struct unsampled_log_reader log =
        unsampled_log_open(extension_content(header, EXTENSION_UNSAMPLED));
    for (const struct unsampled_span *span; (span = unsampled_log_next(&log));) {
        *first = MIN(*first ?: span->start, span->start);
        *last = MAX(*last, span->end);
    }
}

/* How many of its samples come before `time`. */
static uint64_t count_before(const struct unsampled_span *span, uint64_t time)
{
    if (time <= span->start || time >= span->end)
        return time > span->start ? span->count : 0;
    double share = (double)(time - span->start) / (double)(span->end - span->start);
    return (uint64_t)((double)span->count * share + 0.5);
}

bool unsampled_log_clip(const struct perf_event_header *header, uint64_t first, uint64_t last,
                        byte_vec *out)
{
    struct bytes message = extension_content(header, EXTENSION_UNSAMPLED);
    struct unsampled_log_reader log = unsampled_log_open(message);
    struct unsampled_log_writer writer = {.event = (uint32_t)log.event, .period = log.period};
    if (message.size)
        unsampled_log_begin(&writer);
    for (const struct unsampled_span *span; (span = unsampled_log_next(&log));) {
        struct unsampled_span part = *span;
        part.start = MAX(span->start, first);
        part.end = MIN(span->end, last);
        part.count = count_before(span, last) - count_before(span, MIN(first, last));
        if (part.count)
            unsampled_log_add(&writer, &part, out);
    }
    unsampled_log_flush(&writer, out);
    unsampled_log_writer_free(&writer);
    return message.size;
}
