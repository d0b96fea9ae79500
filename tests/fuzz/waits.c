/* What a look makes of a blocked thread, with the input as its system call and its memory. */
#include "fuzz.h"
#include "sources/waits/causes.h"

#define MEMORY_START 0x100000000

static struct memory_span all_of_it(void *memory, uint64_t address, size_t size)
{
    return *(struct memory_span *)memory;
}

/* A line as in procfs, and after its NUL the memory. The thread does not exist. */
void fuzz_waits(struct cursor input)
{
    const char *line = cursor_text(&input);
    struct blocked_call call = {0};
    if (input.failed || blocked_call_parse(&call, line) != SIGHT_BLOCKED)
        return;
    struct memory_span span = {.address = MEMORY_START, .bytes = cursor_bytes(&input, input.left)};
    struct memory memory = {.find = all_of_it, .context = &span};
    struct watched_threads threads = {0};
    struct host host = {0};
    struct cause_finder finder = cause_finder_of(&host, &threads);
    struct seen_cause cause = cause_find(&finder, &call, memory);
    require(cause.reason < WAIT_REASON_COUNT && strlen(cause.object) < sizeof cause.object);
    cause_finder_free(&finder);

    struct futex_wait wait = futex_wait_of(&call, memory);
    require(!wait_reason_is_lock(wait.reason) ||
            lock_has_futex(&wait.lock, call.arguments[0], memory));
    struct lock listed = {.address = call.arguments[0] + 1,
                          .musl_conditions = {MEMORY_START, call.arguments[5]}};
    require(!lock_has_futex(&listed, call.arguments[0], memory) ||
            span.bytes.size >= sizeof(uint64_t));
    wait.lock.pointer = call.arguments[4];
    for (wait.lock.layout = 0; wait.lock.layout <= LOCK_POINTS_TO_OWNER; wait.lock.layout++) {
        struct lock_status status = lock_status_of(&wait.lock, memory);
        require((status.state == LOCK_HELD) == (status.owner != 0));
    }
}
