#include "report/summary/summary.h"

#include "report/summary/own_code.h"
#include "report/summary/part.h"

static summary_part *const parts[] = {put_time_split, put_hottest, put_heaviest_path, put_waits};

static const struct recorded_event *first_event(const struct profile *profile)
{
    vec_for_each (event, &profile->session->source->metadata->events)
        if (profile->events.items[(*event)->index].chosen.samples)
            return *event;
    return NULL;
}

static void weigh_stacks(struct summary *summary)
{
    const struct profile *profile = &summary->history->profile;
    summary->running.by_stack = xcalloc(summary->stack_count, sizeof(uint64_t));
    summary->waiting.by_stack = xcalloc(summary->stack_count, sizeof(uint64_t));
    vec_for_each (bucket, &profile->buckets) {
        if (profile_context(profile, bucket->context)->event != summary->event->index)
            continue;
        uint32_t stack = summary->functions->stacks.by_stack.items[bucket->stack];
        struct stack_weights *weights = function_on_top(summary, stack)->kind == FUNCTION_WAITING
                                            ? &summary->waiting
                                            : &summary->running;
        weights->by_stack[stack] += bucket->weight.value;
        weights->sum += bucket->weight.value;
    }
}

void print_summary(struct output *out, const struct history *history, int width)
{
    struct summary summary = {.history = history,
                              .event = first_event(&history->profile),
                              .functions = &history->functions,
                              .stacks = history->functions.stacks.table.nodes.items,
                              .stack_count = history->functions.stacks.table.nodes.count,
                              .width = width};
    if (!summary.event)
        return;
    weigh_stacks(&summary);
    summary.is_own = find_own_code(history);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i](out, &summary);
    put_char(out, '\n');
    free(summary.is_own);
    free(summary.running.by_stack);
    free(summary.waiting.by_stack);
}
