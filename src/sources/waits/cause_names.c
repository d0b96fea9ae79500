#include "sources/waits/cause_names.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <inttypes.h>
#include <stdio.h>

#define STACK_LIMIT 8192

static void name_futex(struct cause_names *names, const struct sample *thread,
                       const struct seen_cause *cause, struct named_cause *named)
{
    const struct address_space *space = tasks_thread(names->tasks, thread->pid, thread->tid)->space;
    struct variable variable =
        variables_find(&names->variables, names->tasks->binaries, space, cause->lock.address);
    if (!variable.name)
        return;
    char *plain = demangle(variable.name);
    const char *name = plain ?: variable.name;
    /* gcc numbers a function's static variables, and the linker may add a version. */
    int length = (int)MIN(strcspn(name + 1, plain ? "@" : ".@") + 1, sizeof named->object / 2);
    /* A condition has several futexes, and musl's word is not the first of its mutex. */
    uint64_t member = wait_reason_is_lock(cause->reason) ? variable.offset & ~(uint64_t)7 : 0;
    if (member)
        snprintf(named->object, sizeof named->object, "%.*s+%#" PRIx64, length, name, member);
    else
        snprintf(named->object, sizeof named->object, "%.*s", length, name);
    free(plain);
}

struct named_cause cause_names_find(struct cause_names *names, const struct sample *thread,
                                    const struct seen_cause *cause)
{
    struct named_cause named = {.reason = cause->reason};
    if (cause->peer) {
        const struct thread *peer = tasks_peek(names->tasks, cause->peer);
        snprintf(named.object, sizeof named.object, "%.8s %s", cause->object,
                 peer ? peer->name : cause->peer_name);
    } else if (cause->lock.address && cause->reason != WAIT_GIL) {
        name_futex(names, thread, cause, &named);
    } else {
        memcpy(named.object, cause->object, sizeof named.object);
    }
    return named;
}

void cause_names_remember(struct cause_names *names, uint64_t stack,
                          const struct named_cause *cause)
{
    struct named_cause *known = map_get(&names->by_stack, stack).pointer;
    if (known) {
        known->reason = cause->reason;
        if (!text_equal(known->object, cause->object))
            *known->object = 0;
        return;
    }
    if (names->by_stack.count >= STACK_LIMIT) {
        map_free(&names->by_stack);
        arena_free(&names->arena);
    }
    map_put_pointer(&names->by_stack, stack, arena_copy(&names->arena, cause, sizeof *cause));
}

const struct named_cause *cause_names_recall(const struct cause_names *names, uint64_t stack)
{
    return map_get(&names->by_stack, stack).pointer;
}

void cause_names_free(struct cause_names *names)
{
    variables_free(&names->variables);
    map_free(&names->by_stack);
    arena_free(&names->arena);
}
