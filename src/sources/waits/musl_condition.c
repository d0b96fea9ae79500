#include "sources/waits/musl_condition.h"

#define WAITER_LIMIT 256

/* The condition has a list of its waiters, with the newest first. */
#define LINK_OFFSET 8 /* in the condition and in each waiter */
#define FUTEX_OFFSET 20

bool musl_condition_has_waiter(struct memory memory, uint64_t condition, uint64_t futex)
{
    uint64_t at = condition;
    for (size_t waiters = 0; waiters < WAITER_LIMIT; waiters++) {
        if (!memory_read(memory, at + LINK_OFFSET, &at, sizeof at) || !at)
            return false;
        if (at + FUTEX_OFFSET == futex)
            return true;
    }
    return false;
}
