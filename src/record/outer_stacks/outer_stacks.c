#include "record/outer_stacks/outer_stacks.h"

#include "base/clock.h"
#include "measure/sampling.h"
#include "record/outer_stacks/thread_stacks.h"
#include "session/tally.h"

/* Reading stops when it has helped no stack for so long. If many were truncated meanwhile, it is of
 * no use here, and pauses ever longer. */
#define TRIAL_TIME (3 * NS_PER_S)
#define MANY_TRUNCATIONS 100
#define LONGEST_PAUSE (60 * NS_PER_S)
/* A program that needs it mostly does from the start. */
#define URGENT_START (250 * NS_PER_MS)

struct outer_stacks {
    const struct host *host;
    struct same_cpu_client *client;
    uint64_t created_at;
    atomic_bool is_on, has_been_on;
    atomic_uint_least64_t truncations;                 /* of the kinds that reading is for */
    atomic_uint_least64_t hopeful_truncations, helped; /* in this trial */

    pthread_mutex_t switching; /* for these */
    uint64_t trial_ends_at, pause, pause_ends_at;
};

/* A user who gives a smaller size has set a limit. */
static bool suits(const struct perf_event_attr *attr)
{
    return attr->sample_stack_user == STACK_COPY_LIMIT && !attr->write_backward &&
           attr_suits_readers(attr);
}

static void read_stacks(void *context, struct paused_thread *thread, const struct record *record,
                        struct snapshot *snapshot)
{
    if (suits(&record->event->attr))
        thread_stacks_copy(thread, record, snapshot);
}

struct outer_stacks *outer_stacks_new(struct same_cpu *same_cpu,
                                      const struct descriptors *descriptors)
{
    bool has_use = false;
    vec_for_each (event, &descriptors->events->all)
        has_use |= suits(&event->attr) && same_cpu_can_read(same_cpu, &event->attr);
    if (!has_use)
        return NULL;
    struct outer_stacks *outer = xcalloc(1, sizeof *outer);
    outer->host = descriptors->options.host;
    outer->created_at = monotonic_ns();
    pthread_mutex_init(&outer->switching, NULL);
    outer->client = same_cpu_add_client(
        same_cpu, &(struct same_cpu_client_options){.read = read_stacks,
                                                    .state_size = sizeof(struct thread_stacks)});
    return outer;
}

/* A copy that merely stops at an unused page is mended by the drain. */
static bool is_truncated_by_copy(enum stack_end end, const struct stack_clues *clues)
{
    return end == STACK_COPY_TOO_SMALL || end == STACK_SWITCHED ||
           (end == STACK_COPY_FAILED && clues->interrupted_sp_at);
}

/* A thread that has ended may well have successors like it. */
static bool learn(struct outer_stacks *outer, const struct unwind_input *input, enum stack_end end)
{
    const struct sample *sample = input->sample;
    struct paused_thread *thread = same_cpu_hold(outer->client, sample->tid);
    if (!thread)
        return false;
    struct memory_span copy = {.address = sampled_stack_pointer(input->arch, input->attr, sample),
                               .bytes = sample->stack};
    bool is_hopeful = paused_thread_open(thread)
                          ? thread_stacks_learn(thread, copy, end, input->clues)
                          : thread->obstacle == OBSTACLE_ENDED;
    same_cpu_release(outer->client, thread);
    return is_hopeful;
}

enum stack_end outer_stacks_unwind(struct outer_stacks *outer, struct rule_cache *rules,
                                   struct unwind_input input, native_frame_vec *frames)
{
    if (!outer || !suits(input.attr))
        return unwind(rules, &input, frames);
    struct snapshot *snapshot =
        outer->has_been_on ? same_cpu_take(outer->client, input.sample) : NULL;
    struct stack_clues clues = {0};
    input.clues = &clues;
    if (snapshot) {
        input.memory = snapshot_memory(snapshot);
        input.go = snapshot->findings.count ? (const void *)snapshot->findings.items : NULL;
    }
    enum stack_end end = unwind(rules, &input, frames);
    if (snapshot)
        same_cpu_give_back(outer->client, snapshot);

    if (end == STACK_WHOLE && clues.went_beyond_copy)
        outer->helped++;
    if (is_truncated_by_copy(end, &clues))
        outer->truncations++;
    if ((is_truncated_by_copy(end, &clues) || (end == STACK_TOO_DEEP && snapshot)) &&
        learn(outer, &input, end))
        outer->hopeful_truncations++;
    return end;
}

static void start_trial(struct outer_stacks *outer, uint64_t now)
{
    outer->trial_ends_at = now + TRIAL_TIME;
    outer->hopeful_truncations = outer->helped = 0;
}

static void judge_trial(struct outer_stacks *outer, uint64_t now)
{
    bool has_failed = !outer->helped && outer->hopeful_truncations >= MANY_TRUNCATIONS;
    outer->pause = has_failed ? MIN(2 * outer->pause + TRIAL_TIME, LONGEST_PAUSE) : 0;
    outer->pause_ends_at = now + outer->pause;
    outer->is_on = outer->helped;
    start_trial(outer, now);
}

void outer_stacks_tend(struct outer_stacks *outer)
{
    pthread_mutex_lock(&outer->switching);
    uint64_t now = monotonic_ns();
    if (outer->is_on && now >= outer->trial_ends_at) {
        judge_trial(outer, now);
    } else if (!outer->is_on && outer->hopeful_truncations && now >= outer->pause_ends_at) {
        outer->is_on = outer->has_been_on = true;
        start_trial(outer, now);
    }
    same_cpu_switch(outer->client, outer->is_on);
    pthread_mutex_unlock(&outer->switching);
}

void outer_stacks_suspect(struct outer_stacks *outer, struct full_copy copy)
{
    if (!outer || !copy.tid || outer->is_on)
        return;
    struct paused_thread *thread = same_cpu_hold(outer->client, copy.tid);
    if (!thread)
        return;
    bool is_hopeful = thread_stacks_go_beyond(thread, copy) && paused_thread_open(thread);
    same_cpu_release(outer->client, thread);
    if (is_hopeful) {
        outer->hopeful_truncations++;
        outer_stacks_tend(outer);
    }
}

bool outer_stacks_are_urgent(const struct outer_stacks *outer)
{
    return outer && (outer->is_on || monotonic_ns() - outer->created_at < URGENT_START);
}

void outer_stacks_note(struct outer_stacks *outer, uint64_t samples, const struct notes *notes)
{
    if (!outer)
        return;
    struct obstacle_count worst = same_cpu_obstacle(outer->client);
    if (!is_notable_share(MIN(worst.count, outer->truncations), samples))
        return;
    struct obstacle_text text = explain_obstacle(worst.obstacle, outer->host);
    note(notes, "stacks could not be read beyond the kernel's copy: %s; %s.", text.cause,
         text.remedy);
}

void outer_stacks_free(struct outer_stacks *outer)
{
    free(outer);
}
