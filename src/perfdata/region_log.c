#include "perfdata/region_log.h"

#include "perfdata/extension.h"

/* Small enough for one record, so that no other message can come between its parts. */
#define MESSAGE_SIZE (32 * KIB)

enum { CODE_THREAD, CODE_NAME, CODE_END, CODE_FIRST_BEGIN };

static uint64_t code_of(struct region_log_writer *log, const char *name)
{
    if (!name)
        return CODE_END;
    uint64_t code = map_get(&log->numbers, (uintptr_t)name).number;
    if (!code) {
        code = CODE_FIRST_BEGIN + log->numbers.count;
        map_put_number(&log->numbers, (uintptr_t)name, code);
        pack_varint(&log->message, CODE_NAME);
        pack_text(&log->message, name);
    }
    return code;
}

void region_log_add(struct region_log_writer *log, const struct region_step *step, byte_vec *out)
{
    if (!log->message.count || step->tid != log->last.tid || step->pid != log->last.pid ||
        step->time < log->last.time) {
        pack_varint(&log->message, CODE_THREAD);
        pack_varint(&log->message, (uint32_t)step->pid);
        pack_varint(&log->message, (uint32_t)step->tid);
        pack_varint(&log->message, step->time);
        log->last.time = step->time;
    }
    pack_varint(&log->message, code_of(log, step->name));
    pack_varint(&log->message, step->time - log->last.time);
    log->last = *step;
    if (log->message.count >= MESSAGE_SIZE)
        region_log_flush(log, out);
}

void region_log_flush(struct region_log_writer *log, byte_vec *out)
{
    if (log->message.count)
        extension_pack(out, EXTENSION_REGIONS, packed(&log->message));
    log->message.count = 0;
    map_free(&log->numbers);
}

void region_log_writer_free(struct region_log_writer *log)
{
    vec_free(&log->message);
    map_free(&log->numbers);
}

const struct region_step *region_log_next(struct region_log_reader *log)
{
    struct cursor *cursor = &log->cursor;
    struct region_step *step = &log->step;
    while (cursor->left) {
        uint64_t code = cursor_varint(cursor);
        if (code == CODE_THREAD) {
            step->pid = (int32_t)cursor_varint(cursor);
            step->tid = (int32_t)cursor_varint(cursor);
            step->time = cursor_varint(cursor);
        } else if (code == CODE_NAME) {
            vec_push(&log->names, cursor_text(cursor));
        } else if (code == CODE_END || code - CODE_FIRST_BEGIN < log->names.count) {
            step->name = code == CODE_END ? NULL : log->names.items[code - CODE_FIRST_BEGIN];
            step->time += cursor_varint(cursor);
            return cursor->failed ? NULL : step;
        } else {
            cursor_fail(cursor);
        }
    }
    return NULL;
}
