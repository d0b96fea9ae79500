#include "sources/heap/shim/interpreter.h"

#include "base/clock.h"
#include "sources/heap/shim/syscalls.h"

#include <linux/futex.h>
#include <sched.h>

#define PATIENCE (250 * NS_PER_MS)

static _Atomic bool was_marked;

bool has_interpreter(struct heap_shared *channel, int32_t pid)
{
    if (!was_marked && *heap_interpreter_mark(channel, pid) == pid)
        was_marked = true;
    return was_marked;
}

bool wait_to_be_read(struct heap_ring *ring, const struct heap_entry *entry)
{
    struct heap_question *question = &ring->question;
    question->pid = entry->pid;
    question->tid = entry->tid;
    question->time = entry->time;
    question->cpu = (uint32_t)sched_getcpu();
    question->is_asleep = false;
    uint32_t number = ++question->asked;
    own_syscall(SYS_futex, &question->asked, FUTEX_WAKE, 1);
    /* A thread that sleeps instead is woken on another CPU, since the responder has this one. */
    if (question->answered != number)
        own_syscall(SYS_sched_yield);
    if (question->answered == number)
        return true;

    question->is_asleep = true;
    uint64_t deadline = monotonic_ns() + PATIENCE;
    for (uint32_t seen; (seen = question->answered) != number;) {
        uint64_t now = monotonic_ns();
        if (now >= deadline)
            return false;
        struct timespec left = timespec_from_ns(deadline - now);
        own_syscall(SYS_futex, &question->answered, FUTEX_WAIT, seen, &left);
    }
    return true;
}
