#include "session/times.h"

#include "base/text.h"
#include "perfdata/feature.h"

static bool parse_percent(char *text, double *share)
{
    if (!ends_with(text, "%"))
        return false;
    text[strlen(text) - 1] = 0;
    bool ok = parse_decimal(text, share) && *share <= 100;
    *share /= 100;
    return ok;
}

/* "10%" is the first tenth, "10%/2" the second, and "20%-50%" what lies between. */
static bool parse_share(char *text, struct time_range whole, struct time_range *range)
{
    char *second = strpbrk(text, "/-");
    bool is_slice = !second || *second == '/';
    double from;
    double to;
    uint64_t slice = 1;
    if (second)
        *second++ = 0;
    if (!parse_percent(text, &from) ||
        !(is_slice ? !second || parse_u64(second, &slice) : parse_percent(second, &to)))
        return false;
    if (is_slice) {
        to = from * (double)slice;
        from = to - from;
    }
    if (from < 0 || from >= to || to > 1.0001)
        return false;
    double length = (double)(whole.last - whole.first);
    /* The first sample may end a wait, which began earlier. */
    range->first = from > 0 ? whole.first + (uint64_t)(from * length) : 0;
    range->last = to >= 1 ? whole.last : whole.first + (uint64_t)(to * length) - 1;
    return true;
}

static bool parse_interval(char *text, struct time_range *range)
{
    char *end = strchrnul(text, ',');
    if (*end)
        *end++ = 0;
    *range = (struct time_range){.first = 0, .last = UINT64_MAX};
    return (!*text || parse_seconds(text, &range->first)) &&
           (!*end || parse_seconds(end, &range->last)) && range->first <= range->last;
}

static int compare_earliest_first(const void *left, const void *right)
{
    return COMPARE(((const struct time_range *)left)->first,
                   ((const struct time_range *)right)->first);
}

static void join_neighbours(time_ranges *ranges)
{
    size_t count = 0;
    vec_sort(ranges, compare_earliest_first);
    vec_for_each (range, ranges) {
        struct time_range *earlier = count ? &ranges->items[count - 1] : NULL;
        if (earlier && (!range->first || range->first - 1 <= earlier->last))
            earlier->last = MAX(earlier->last, range->last);
        else
            ranges->items[count++] = *range;
    }
    ranges->count = count;
}

bool time_ranges_parse(time_ranges *ranges, const char *text, const struct metadata *metadata,
                       struct error *error)
{
    struct cursor stored = feature_cursor(metadata, FEATURE_SAMPLE_TIME);
    struct time_range whole = {.first = cursor_u64(&stored)};
    whole.last = cursor_u64(&stored);
    bool in_shares = strchr(text, '%');
    if (in_shares && !whole.last)
        return fail(error, "this recording does not store its first and last time: "
                           "give --time in seconds");
    char *copy = xstrdup(text);
    bool ok = true;
    for (char *rest = copy, *item; ok && (item = next_item(&rest, in_shares ? ", " : " "));) {
        struct time_range *range = vec_extend(ranges, 1);
        ok = in_shares ? parse_share(item, whole, range) : parse_interval(item, range);
    }
    free(copy);
    join_neighbours(ranges);
    return ok || fail(error,
                      "--time takes START,STOP in seconds, or shares such as 10%%/2 or "
                      "20%%-50%%, not '%s'",
                      text);
}

bool time_ranges_contain(const time_ranges *ranges, uint64_t time)
{
    size_t rank = vec_rank(ranges, first, time);
    return !ranges->count || !time || (rank && time <= ranges->items[rank - 1].last);
}

/* Keeps the part of a span that lies before `time` in `sample`, and returns the other. The values
 * of the two add up to those of the whole, except that each part still counts as a sample. */
static struct resolved_sample split_at(struct resolved_sample *sample, uint64_t time)
{
    struct resolved_sample later = *sample;
    double share = (double)(time - sample->begin) / (double)(sample->end - sample->begin);
    sample->end = later.begin = time;
    for (enum value_index value = VALUE_SAMPLES + 1; value < VALUE_COUNT; value++) {
        double part = (double)sample->values[value] * share + 0.5;
        if (part < (double)sample->values[value])
            sample->values[value] = (uint64_t)part;
        later.values[value] -= sample->values[value];
    }
    return later;
}

bool time_ranges_clip(const time_ranges *ranges, struct resolved_sample *sample,
                      struct resolved_sample *rest)
{
    if (!ranges->count || sample->begin == sample->end)
        return time_ranges_contain(ranges, sample->end);
    size_t rank = vec_rank(ranges, first, sample->begin);
    rank -= rank && sample->begin <= ranges->items[rank - 1].last;
    if (rank == ranges->count || ranges->items[rank].first >= sample->end)
        return false;

    const struct time_range *range = &ranges->items[rank];
    if (range->first > sample->begin)
        *sample = split_at(sample, range->first);
    if (range->last < sample->end - 1)
        *rest = split_at(sample, range->last + 1);
    return true;
}
