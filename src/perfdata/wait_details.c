#include "perfdata/wait_details.h"

#include "perfdata/wait.h"

#define DETAILS_VERSION 1

const char *wait_reason_name(enum wait_reason reason)
{
    static const char *const names[WAIT_REASON_COUNT] = {
        [WAIT_UNKNOWN] = "unknown",
        [WAIT_MUTEX] = "mutex",
        [WAIT_RWLOCK] = "rwlock",
        [WAIT_GIL] = "GIL",
        [WAIT_FUTEX] = "futex",
        [WAIT_FILE] = "file",
        [WAIT_SOCKET] = "socket",
        [WAIT_CONNECTION] = "connection",
        [WAIT_PIPE] = "pipe",
        [WAIT_POLL] = "poll",
        [WAIT_CHILD] = "child",
        [WAIT_THREAD] = "thread join",
        [WAIT_TIMER] = "timer",
        [WAIT_SIGNAL] = "signal",
        [WAIT_PAGE_FAULT] = "page fault",
        [WAIT_SYSTEM_CALL] = "system call",
        [WAIT_CPU] = "CPU",
    };
    return names[reason];
}

void wait_cause_pack(byte_vec *out, struct wait_cause cause)
{
    pack_varint(out, cause.reason);
    pack_text(out, cause.object);
}

struct wait_cause wait_cause_unpack(struct cursor *cursor)
{
    uint64_t reason = cursor_varint(cursor);
    const char *object = cursor_text(cursor);
    if (cursor->failed || reason >= WAIT_REASON_COUNT)
        return UNKNOWN_WAIT_CAUSE;
    return (struct wait_cause){.reason = (enum wait_reason)reason, .object = object};
}

void wait_details_pack(byte_vec *aux, const struct wait_details *details)
{
    aux->count = 0;
    pack_varint(aux, DETAILS_VERSION);
    pack_varint(aux, details->length);
    pack_varint(aux, (uint32_t)details->deadlocked_with);
    wait_cause_pack(aux, details->cause);
    pack_padding(aux, 0, sizeof(uint64_t));
}

struct wait_details wait_details_of(const struct sample *wait)
{
    struct wait_details details = {.cause = UNKNOWN_WAIT_CAUSE, .length = wait->period};
    struct cursor aux = cursor_over(wait->aux.data, wait->aux.size);
    if (cursor_varint(&aux) == DETAILS_VERSION) {
        /* A flight recorder's window may have left less of it. */
        uint64_t length = cursor_varint(&aux);
        details.length = MIN(length ?: wait->period, wait->period);
        details.deadlocked_with = (int32_t)cursor_varint(&aux);
        details.cause = wait_cause_unpack(&aux);
    }
    if (wait->misc & WAIT_MISC_PREEMPTED)
        details.cause = (struct wait_cause){.reason = WAIT_CPU, .object = ""};
    return details;
}
