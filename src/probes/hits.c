#include "probes/hits.h"

#include "base/clock.h"

/* Two clocks that are read one after the other differ by less than this. */
#define SLACK_NS (2 * NS_PER_US)

struct call {
    const char *name;
    uint64_t sp;
};

struct cpu_counts {
    uint64_t running, values[MARK_COUNTER_LIMIT];
};

struct caller {
    int32_t pid;
    uint32_t gaps;
    VEC(struct call) calls;
    VEC(struct cpu_counts) by_cpu;
    uint64_t enabled;
    struct reading totals[MARK_COUNTER_LIMIT];
};

struct receiver {
    mark_handler *handle;
    void *context;
};

void hits_add(struct hits *hits, const struct hit *hit)
{
    vec_push(&hits->waiting, *hit);
    vec_last(&hits->waiting).sequence = hits->added++;
}

static void update_counts(const struct hits *hits, struct caller *caller, const struct hit *hit)
{
    struct cpu_counts *last = vec_slot(&caller->by_cpu, hit->cpu);
    /* If the thread has not been on this CPU the whole time since its last hit, some of its counts
     * are in another CPU's counters. */
    uint64_t here = hit->running - last->running;
    uint64_t anywhere = hit->enabled - caller->enabled;
    caller->gaps += !hits->has_switches && MAX(here, anywhere) - MIN(here, anywhere) > SLACK_NS;
    last->running = hit->running;
    caller->enabled = hit->enabled;
    for (size_t i = 0; i < hits->counter_count; i++) {
        caller->totals[i].value += hit->values[i] - last->values[i];
        caller->totals[i].enabled = caller->totals[i].running = hit->enabled;
        last->values[i] = hit->values[i];
    }
}

static void send(const struct receiver *receiver, const struct caller *caller,
                 const struct hit *hit, enum mark_kind kind)
{
    receiver->handle(receiver->context, &(struct mark){.kind = kind,
                                                       .pid = caller->pid,
                                                       .tid = hit->tid,
                                                       .time = hit->time,
                                                       .name = hit->name,
                                                       .is_call = true,
                                                       caller->gaps,
                                                       kind <= MARK_END ? caller->totals : NULL});
}

/* If a call's frame is gone, an exception, longjmp() or a jump has left it. That does not hold for
 * a tail call of another function, which shares its caller's frame and returns together with it. */
static bool is_over(const struct call *call, const struct hit *hit)
{
    return call->sp < hit->sp ||
           (call->sp == hit->sp && hit->kind != HIT_EXIT && call->name == hit->name);
}

static void follow_call(struct hits *hits, struct caller *caller, const struct hit *hit,
                        const struct receiver *receiver)
{
    for (; caller->calls.count && is_over(&vec_last(&caller->calls), hit); caller->calls.count--) {
        hits->left_calls++;
        send(receiver, caller, hit, MARK_LEFT);
    }
    if (hit->kind != HIT_EXIT)
        send(receiver, caller, hit, MARK_BEGIN);
    if (hit->kind == HIT_ENTRY) {
        vec_push(&caller->calls, (struct call){hit->name, hit->sp});
    } else if (hit->kind != HIT_EXIT) {
        send(receiver, caller, hit, hit->kind == HIT_WHOLE_CALL ? MARK_END : MARK_LEFT);
    } else if (caller->calls.count && vec_last(&caller->calls).sp == hit->sp &&
               vec_last(&caller->calls).name == hit->name) {
        caller->calls.count--;
        send(receiver, caller, hit, MARK_END);
    }
}

static void end_thread(struct caller *caller, const struct hit *hit,
                       const struct receiver *receiver)
{
    send(receiver, caller, hit, MARK_GONE);
    vec_free(&caller->calls);
    vec_free(&caller->by_cpu);
    free(caller);
}

static void take(struct hits *hits, const struct hit *hit, const struct receiver *receiver)
{
    struct caller *caller = map_get(&hits->threads, (uint32_t)hit->tid).pointer;
    if (hit->kind == HIT_THREAD_END) {
        if (caller)
            end_thread(caller, hit, receiver);
        map_remove(&hits->threads, (uint32_t)hit->tid);
        return;
    }
    if (!caller) {
        caller = xmemdup(&(struct caller){.pid = hit->pid}, sizeof *caller);
        map_put_pointer(&hits->threads, (uint32_t)hit->tid, caller);
    }
    update_counts(hits, caller, hit);
    if (hit->kind != HIT_SWITCH)
        follow_call(hits, caller, hit, receiver);
}

static int compare_hits(const void *left, const void *right)
{
    const struct hit *a = left;
    const struct hit *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->sequence, b->sequence);
}

void hits_release(struct hits *hits, uint64_t time, uint64_t now, mark_handler *handle,
                  void *context)
{
    struct receiver receiver = {.handle = handle, .context = context};
    size_t kept = 0;
    vec_sort(&hits->waiting, compare_hits);
    vec_for_each (hit, &hits->waiting) {
        if (hit->time < time)
            take(hits, hit, &receiver);
        else
            hits->waiting.items[kept++] = *hit;
    }
    hits->waiting.count = kept;
    if (time != UINT64_MAX)
        return;
    map_for_each (entry, &hits->threads)
        end_thread(entry->value.pointer, &(struct hit){.time = now, .tid = (int32_t)entry->key},
                   &receiver);
    map_free(&hits->threads);
    vec_free(&hits->waiting);
}
