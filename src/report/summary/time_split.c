/* The first line: how much of the time was spent running, in the kernel, and waiting. */
#include "base/clock.h"
#include "base/escape.h"
#include "base/text.h"
#include "perfdata/wait.h"
#include "report/quantity.h"
#include "report/summary/part.h"
#include "symbols/shorten.h"

#include <inttypes.h>

#define WIDTH_WITH_SECONDS 80
#define NOTABLE_IDLE_PERCENT 25
/* After so many periods without a sample, a program has not just been missed. */
#define PERIODS_TO_TELL 20
#define NOTABLE_IDLE (50 * NS_PER_MS)

static const char advice_for_waits[] = "--off-cpu shows where it waits, or that it lacks a CPU.\n";

/* In nanoseconds or, for an event that tells no time, in its own unit. */
struct split {
    uint64_t running, kernel, waiting;
    bool is_time, knows_kernel;
    enum { WAITS_UNKNOWN, WAITS_RECORDED, WAITS_INFERRED } waits;
};

struct stretch {
    uint64_t begin, end;
};

static uint64_t duration_of(const struct summary *summary, const struct history_sample *sample)
{
    if (sample->state != THREAD_RUNNING)
        return sample->end - sample->begin;
    return event_counts_nanoseconds(summary->event)
               ? sample->period
               : sample->weight.samples * NS_PER_US *
                     event_microseconds(summary->event, sample->period);
}

static int compare_stretches(const void *left, const void *right)
{
    return COMPARE(((const struct stretch *)left)->begin, ((const struct stretch *)right)->begin);
}

/* How long at least one thread ran. Samples for [kernel] have no exact time, and may fall among
 * others of their thread, so each starts no sooner than the one before has ended. */
static uint64_t busy_time(const struct summary *summary)
{
    const struct history *history = summary->history;
    VEC(struct stretch) stretches = {0};
    size_t *latest = xcalloc(history->tracks.count, sizeof *latest); /* plus one */
    vec_for_each (sample, &history->samples) {
        if (sample_event(history, sample) != summary->event)
            continue;
        size_t *last = &latest[sample->track];
        if (!*last || stretches.items[*last - 1].end < sample->end) {
            vec_push(&stretches, (struct stretch){.begin = sample->end, .end = sample->end});
            *last = stretches.count;
        }
        stretches.items[*last - 1].end += duration_of(summary, sample);
    }
    vec_sort(&stretches, compare_stretches);
    uint64_t busy = 0;
    uint64_t reached = 0;
    vec_for_each (stretch, &stretches) {
        busy += MAX(stretch->end, reached) - MAX(stretch->begin, reached);
        reached = MAX(stretch->end, reached);
    }
    free(latest);
    vec_free(&stretches);
    return busy;
}

/* The rest of the run is waiting only if the samples stand for all of its CPU time. */
static uint64_t whole_duration(const struct summary *summary)
{
    const struct session *session = summary->history->session;
    const struct filter_options *filter = &session->options.filter;
    const struct event_totals *totals =
        &summary->history->profile.events.items[summary->event->index];
    bool is_filtered = filter->times || filter->cpus || filter->regions.count ||
                       filter->samples_only || totals->chosen.samples != totals->all.samples;
    return is_filtered || tally_lost(&session->source->tally) ? 0
                                                              : session->source->metadata->duration;
}

static struct split split_time(const struct summary *summary)
{
    const struct history *history = summary->history;
    const struct perf_event_attr *attr = &summary->event->attr;
    struct split split = {.is_time = event_microseconds(summary->event, NS_PER_S),
                          .knows_kernel = !attr->exclude_kernel};
    vec_for_each (sample, &history->samples) {
        if (sample_event(history, sample) != summary->event)
            continue;
        uint64_t amount = split.is_time ? duration_of(summary, sample) : sample->weight.value;
        if (sample->state != THREAD_RUNNING)
            split.waiting += amount;
        else if (frame_in_kernel(
                     &history->profile.frames.items[sample_bucket(history, sample)->leaf]))
            split.kernel += amount;
        else
            split.running += amount;
    }
    split.knows_kernel |=
        split.kernel || (split.is_time && history->session->source->metadata->duration);
    if (split.waiting) {
        split.waits = WAITS_RECORDED;
    } else if (split.is_time && whole_duration(summary)) {
        uint64_t duration = whole_duration(summary);
        split.waits = WAITS_INFERRED;
        split.waiting = duration - MIN(busy_time(summary), duration);
    }
    return split;
}

static void put_share(struct output *out, const struct split *split, uint64_t amount,
                      const char *what, bool with_seconds)
{
    double seconds = (double)amount / NS_PER_S;
    put_format(out, "%.0f%% %s",
               percent_of(amount, split->running + split->kernel + split->waiting), what);
    if (with_seconds && amount)
        put_format(out, " (%s)", format_quantity(seconds, seconds, QUANTITY_SECONDS).text);
}

static void put_shares(struct output *out, const struct split *split, bool with_seconds)
{
    put_share(out, split, split->running, split->is_time ? "running" : "in user space",
              with_seconds);
    if (split->knows_kernel) {
        put_text(out, ", ");
        put_share(out, split, split->kernel, "in the kernel", with_seconds);
    }
    if (split->waits) {
        put_text(out, ", ");
        put_share(out, split, split->waiting, "waiting", with_seconds);
    }
}

void put_idle_run(struct output *out, const struct metadata *metadata)
{
    uint64_t duration = metadata->duration;
    uint64_t period = UINT64_MAX;
    vec_for_each (event, &metadata->events) {
        const struct perf_event_attr *attr = &(*event)->attr;
        uint64_t own = attr->freq ? NS_PER_S / MAX(attr->sample_freq, 1) : attr->sample_period;
        if (event_microseconds(*event, NS_PER_S) && own && !event_is_wait(*event))
            period = MIN(period, own);
    }
    double seconds = (double)duration / NS_PER_S;
    bool has_waited = duration >= NOTABLE_IDLE && duration / PERIODS_TO_TELL >= period;
    put_format(out, "\nNo samples in %s: the program %s.\n%s\n",
               format_quantity(seconds, seconds, QUANTITY_SECONDS).text,
               has_waited ? "was waiting nearly all the time" : "was too brief",
               has_waited ? advice_for_waits
                          : "Let it run for longer, or raise the rate with -F.\n");
}

void put_time_split(struct output *out, const struct summary *summary)
{
    struct split split = split_time(summary);
    const char *event = history_value_type(summary->history, summary->event).name;
    put_char(out, '\n');
    if (!split.is_time) {
        struct output name = output_to_memory();
        put_shortened(&name, event, summary->width / 4, NULL, 0);
        put_format(out, "%" PRIu64 " ", split.running + split.kernel);
        put_name(out, output_text(&name), 0);
        put_text(out, ": ");
        vec_free(&name.buffer);
    }
    put_shares(out, &split, split.is_time && summary->width >= WIDTH_WITH_SECONDS);
    put_char(out, '\n');
    if (split.waits == WAITS_INFERRED && split.waiting >= NOTABLE_IDLE &&
        percent_of(split.waiting, split.running + split.kernel + split.waiting) >=
            NOTABLE_IDLE_PERCENT)
        put_text(out, advice_for_waits);
}
