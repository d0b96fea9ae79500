#include "profile/waits.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/futex_use.h"

/* Of its threads' time, a wait that is all that they do takes this share, or at least the first. */
#define MOSTLY 0.9
#define NEARLY_ALWAYS 0.99
#define SMALLEST_POOL 2

struct place {
    const char *function;
    const char *call;              /* of the C library; or NULL */
    const struct futex_use *futex; /* or NULL */
};

/* Beside each row. */
struct row_times {
    enum wait_reason reason;
    uint64_t first, last; /* in nanoseconds */
    uint64_t of_threads;  /* all their time, in microseconds */
    double count;         /* a wait that was seen can stand for a part of a missed one */
};

struct builder {
    struct wait_table *table;
    const struct history *history;
    const struct ownership *ownership;
    VEC(struct place) places; /* by stack; found when first needed */
    u64_vec track_times;
    struct interner rows, blames, row_tracks;
    VEC(struct row_times) times;
};

/* The innermost own function. In a thread of the runtime, it is the innermost that is interpreted
 * or else outside the C library. The call is the outermost of that library's functions at the end.
 */
static struct place find_place(const struct builder *builder, uint32_t stack)
{
    const struct functions *functions = &builder->history->functions;
    const struct stack_node *nodes = functions->stacks.table.nodes.items;
    struct place place = {0};
    const char *interpreted = NULL;
    const char *outside = NULL;
    const char *outermost = label_unattributed.names.frames->function;
    for (; stack && !place.function; stack = nodes[stack].parent) {
        const struct function *function = &functions->all.items[nodes[stack].item];
        outermost = function->kind == FUNCTION_WAITING ? outermost : function->name;
        place.futex = futex_use_by(function, place.futex, !outside && !interpreted);
        if (builder->ownership->is_own[nodes[stack].item])
            place.function = function->name;
        else if (function->kind == FUNCTION_INTERPRETED && *function->name != '[')
            interpreted = interpreted ?: function->name;
        else if (outside || interpreted || !*function->binary || function->kind == FUNCTION_KERNEL)
            continue;
        else if (builder->ownership->is_libc[nodes[stack].item])
            place.call = function->name;
        else
            outside = function->name;
    }
    place.function = place.function ?: interpreted ?: outside ?: place.call ?: outermost;
    return place;
}

static const struct place *place_of(struct builder *builder, const struct history_sample *sample)
{
    uint32_t stack = sample_stack(builder->history, sample);
    struct place *place = vec_slot(&builder->places, stack);
    if (!place->function)
        *place = find_place(builder, stack);
    return place;
}

static const struct futex_use *futex_use_at(const struct place *place, struct wait_cause cause)
{
    return place && cause.reason == WAIT_FUTEX ? place->futex : NULL;
}

static const char *describe(struct builder *builder, struct wait_cause cause,
                            const struct place *place)
{
    const struct futex_use *use = futex_use_at(place, cause);
    char *text = !cause.reason && place && place->call
                     ? xasprintf("unknown, in %s", place->call)
                     : xasprintf("%s%s%s", use ? use->name : wait_reason_name(cause.reason),
                                 *cause.object ? " " : "", cause.object);
    const char *lasting = intern_text(&builder->table->texts, text);
    free(text);
    return lasting;
}

static uint64_t microseconds_of(const struct history_sample *sample)
{
    return sample->state == THREAD_RUNNING ? sample->weight.value
                                           : (sample->period + NS_PER_US / 2) / NS_PER_US;
}

static uint32_t number_row(struct builder *builder, const struct history_wait *wait,
                           const struct history_sample *sample)
{
    const struct place *place = place_of(builder, sample);
    struct wait_cause cause = wait->cause->cause;
    const struct futex_use *use = futex_use_at(place, cause);
    const void *key[] = {place->function, wait->cause, use, cause.reason ? NULL : place->call};
    uint32_t number = intern(&builder->rows, key, sizeof key);
    if (number == builder->table->rows.count) {
        vec_push(&builder->table->rows,
                 (struct wait_row){.function = place->function,
                                   .cause = describe(builder, cause, place)});
        vec_push(&builder->times, (struct row_times){.reason = use ? use->acts_as : cause.reason,
                                                     .first = UINT64_MAX});
    }
    return number;
}

static void add_wait(struct builder *builder, const struct history_wait *wait)
{
    const struct history_sample *sample = &builder->history->samples.items[wait->sample];
    uint32_t number = number_row(builder, wait, sample);
    struct wait_row *row = &builder->table->rows.items[number];
    struct row_times *times = vec_slot(&builder->times, number);
    uint64_t length = MAX(MIN(wait->length, sample->period), 1);
    row->total += microseconds_of(sample);
    times->count += (double)MAX(sample->period, length) / (double)length;
    row->count = (uint64_t)llround(times->count);
    row->longest = MAX(row->longest, (length + NS_PER_US / 2) / NS_PER_US);
    times->first = MIN(times->first, sample->begin);
    times->last = MAX(times->last, sample->end);

    uint32_t known = (uint32_t)builder->row_tracks.values.count;
    if (intern(&builder->row_tracks, (uint32_t[]){number, sample->track}, 2 * sizeof number) <
        known)
        return;
    row->threads++;
    times->of_threads += builder->track_times.items[sample->track];
}

/* A pause or the end of a file splits a wait, so a thread can be met several times. */
static void add_deadlocked(struct builder *builder, const struct history_wait *wait,
                           struct map *tracks)
{
    const struct history_sample *sample = &builder->history->samples.items[wait->sample];
    if (map_get(tracks, sample->track).number)
        return;
    map_put_number(tracks, sample->track, 1);
    vec_push(&builder->table->deadlocked,
             (struct deadlocked_thread){.track = history_track(builder->history, sample->track),
                                        .holder = wait->deadlocked_with,
                                        .cause = describe(builder, wait->cause->cause, NULL),
                                        .stack = sample_stack(builder->history, sample)});
}

static void add_blame(struct builder *builder, const struct history_blame *blamed)
{
    const struct history_sample *sample = &builder->history->samples.items[blamed->sample];
    const struct blame *blame = &blamed->blame;
    const char *function = blame->is_holder_unknown ? label_unknown_holder.names.frames->function
                                                    : place_of(builder, sample)->function;
    const void *key[] = {function, blame->cause};
    uint32_t number = intern(&builder->blames, key, sizeof key);
    if (number == builder->table->blames.count)
        vec_push(&builder->table->blames,
                 (struct blame_row){.function = function,
                                    .cause = describe(builder, blame->cause->cause, NULL)});
    builder->table->blames.items[number].waiting += blame->waiting;
}

/* Nothing tells a worker without work from one whose work is held up. But only some kinds of wait
 * are for work, and idle threads come in pools or do nothing else. */
static bool is_idle(const struct wait_row *row, const struct row_times *times)
{
    double share = (double)row->total / (double)MAX(times->of_threads, 1);
    double at_once = (double)row->total * NS_PER_US / (double)MAX(times->last - times->first, 1);
    bool is_pool = row->threads >= SMALLEST_POOL && at_once > 1;
    switch (times->reason) {
    case WAIT_THREAD:
    case WAIT_CHILD:
    case WAIT_SIGNAL:
    case WAIT_CONNECTION:
        return true;
    case WAIT_FUTEX:
    case WAIT_POLL:
        return is_pool || share >= MOSTLY;
    case WAIT_TIMER:
        return share >= (is_pool ? MOSTLY : NEARLY_ALWAYS);
    case WAIT_SOCKET:
    case WAIT_PIPE:
        return is_pool && share >= NEARLY_ALWAYS && row->count <= 2 * (uint64_t)row->threads;
    default:
        return false;
    }
}

static int compare_rows(const void *one, const void *other)
{
    const struct wait_row *a = one;
    const struct wait_row *b = other;
    return COMPARE(a->is_idle, b->is_idle) ?: COMPARE(b->total, a->total)
           ?: strcmp(a->function, b->function) ?: strcmp(a->cause, b->cause);
}

static int compare_blames(const void *one, const void *other)
{
    const struct blame_row *a = one;
    const struct blame_row *b = other;
    return COMPARE(b->waiting, a->waiting) ?: strcmp(a->function, b->function)
           ?: strcmp(a->cause, b->cause);
}

void wait_table_build(struct wait_table *table, const struct history *history,
                      const struct ownership *ownership)
{
    *table = (struct wait_table){0};
    if (!history->waits.count && !history->blames.count)
        return;
    struct builder builder = {.table = table, .history = history, .ownership = ownership};
    struct map deadlocked_tracks = {0};
    vec_for_each (sample, &history->samples)
        if (history_value_type(history, sample_event(history, sample)).unit == UNIT_MICROSECONDS ||
            sample->state != THREAD_RUNNING)
            *vec_slot(&builder.track_times, sample->track) += microseconds_of(sample);
    vec_for_each (wait, &history->waits) {
        add_wait(&builder, wait);
        if (wait->deadlocked_with)
            add_deadlocked(&builder, wait, &deadlocked_tracks);
    }
    vec_for_each (blame, &history->blames)
        add_blame(&builder, blame);
    for (size_t i = 0; i < table->rows.count; i++)
        table->rows.items[i].is_idle = is_idle(&table->rows.items[i], vec_slot(&builder.times, i));
    vec_sort(&table->rows, compare_rows);
    vec_sort(&table->blames, compare_blames);

    map_free(&deadlocked_tracks);
    vec_free(&builder.places);
    vec_free(&builder.track_times);
    vec_free(&builder.times);
    interner_free(&builder.rows);
    interner_free(&builder.blames);
    interner_free(&builder.row_tracks);
}

void wait_table_free(struct wait_table *table)
{
    vec_free(&table->rows);
    vec_free(&table->blames);
    vec_free(&table->deadlocked);
    interner_free(&table->texts);
}
