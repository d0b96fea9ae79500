#include "report/summary/summary.h"

#include "profile/own_code.h"
#include "report/summary/part.h"

static void put_other_events(struct output *out, const struct summary *summary)
{
    size_t count = 0;
    vec_for_each (totals, &summary->history->profile.events)
        count += totals->chosen.samples > 0;
    if (count > 1)
        put_format(out, "\nThis is the first of %zu events. The page has all of them.\n", count);
}

static summary_part *const parts[] = {
    put_time_split,    put_serial_share, put_commands,     put_hottest,
    put_heaviest_path, put_waits,        put_other_events, NULL};

/* The heap has taken most of the screen. */
static summary_part *const parts_after_heap[] = {put_time_split, put_waits, NULL};

static const struct recorded_event *first_event(const struct profile *profile)
{
    vec_for_each (event, &profile->session->source->metadata->events)
        if (profile->events.items[(*event)->index].chosen.samples && !event_is_heap(*event))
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

bool is_idle_run(const struct history *history)
{
    const struct sample_source *source = history->session->source;
    return source->metadata->duration && !history->samples.count && !source->tally.samples &&
           !tally_lost(&source->tally);
}

void print_summary(struct output *out, const struct history *history, int width)
{
    struct summary summary = {.history = history,
                              .event = first_event(&history->profile),
                              .functions = &history->functions,
                              .stacks = history->functions.stacks.table.nodes.items,
                              .stack_count = history->functions.stacks.table.nodes.count,
                              .width = width};
    if (is_idle_run(history))
        put_idle_run(out, history->session->source->metadata);
    if (!summary.event && !history->blocks.count)
        return;
    summary.ownership = find_ownership(history);
    put_heap(out, &summary);
    if (summary.event) {
        weigh_stacks(&summary);
        for (summary_part *const *part = history->blocks.count ? parts_after_heap : parts; *part;
             part++)
            (*part)(out, &summary);
    }
    put_char(out, '\n');
    ownership_free(&summary.ownership);
    free(summary.running.by_stack);
    free(summary.waiting.by_stack);
}
