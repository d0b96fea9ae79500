#include "session/filter.h"

#include "base/io.h"
#include "base/text.h"
#include "perfdata/feature.h"

#include <fcntl.h>

#define LISTED_REGIONS 20
#define FILE_PREFIX "file://"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool add_file(struct interner *set, const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    byte_vec text = {0};
    bool read = (fd >= 0 && read_to_end(fd, &text)) || fail_errno(error, "cannot read %s", path);
    char *rest = (char *)text.items;
    if (read && starts_with(rest, BYTE_ORDER_MARK))
        rest += strlen(BYTE_ORDER_MARK);
    size_t count = 0;
    for (char *item; read && (item = next_item(&rest, "\r\n")); count++)
        intern_text(set, item);
    close_fd(&fd);
    vec_free(&text);
    return read && (count || fail(error, "%s lists nothing", path));
}

static bool add_names(struct interner *set, const text_vec *lists, struct error *error)
{
    bool ok = true;
    vec_for_each (list, lists) {
        /* A name may hold commas itself, as a template's does. */
        if (strchr(*list, ','))
            intern_text(set, *list);
        char *copy = xstrdup(*list);
        for (char *rest = copy, *item; ok && (item = next_item(&rest, ","));) {
            if (starts_with(item, FILE_PREFIX))
                ok = add_file(set, item + strlen(FILE_PREFIX), error);
            else
                intern_text(set, item);
        }
        free(copy);
    }
    return ok;
}

static bool add_ids(struct interner *set, const text_vec *lists, const char *option,
                    struct error *error)
{
    bool ok = true;
    vec_for_each (list, lists) {
        char *copy = xstrdup(*list);
        for (char *rest = copy, *item; ok && (item = next_item(&rest, ", "));) {
            uint64_t id = 0;
            ok = (parse_u64(item, &id) && id <= INT32_MAX) ||
                 fail(error, "%s takes numbers, not '%s'", option, item);
            intern(set, &(int32_t){(int32_t)id}, sizeof(int32_t));
        }
        free(copy);
    }
    return ok;
}

/* "cycles" also means "cycles:u" and "cycles/period=1/". */
static bool is_called(const char *name, struct bytes wanted)
{
    return starts_with(name, (const char *)wanted.data) && strchr(":/", name[wanted.size]);
}

static bool choose_events(struct filter *filter, const struct interner *names,
                          const struct metadata *metadata, struct error *error)
{
    vec_for_each (name, &names->values) {
        bool found = false;
        vec_for_each (event, &metadata->events) {
            if (is_called((*event)->name, *name))
                found = *vec_slot(&filter->events, (*event)->index) = true;
        }
        if (found || memchr(name->data, ',', name->size))
            continue;
        error_set(error, 0, "the recording has no event '%s'. It has:", (const char *)name->data);
        vec_for_each (event, &metadata->events)
            error_append(error, " %s", (*event)->name);
        return false;
    }
    return true;
}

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
    range->first = whole.first + (uint64_t)(from * length);
    range->last = to >= 1 ? whole.last : whole.first + (uint64_t)(to * length) - 1;
    return true;
}

static bool parse_interval(char *text, struct time_range *range)
{
    char *end = strchrnul(text, ',');
    if (*end)
        *end++ = 0;
    *range = (struct time_range){0, UINT64_MAX};
    return (!*text || parse_seconds(text, &range->first)) &&
           (!*end || parse_seconds(end, &range->last)) && range->first <= range->last;
}

static bool add_times(struct filter *filter, const char *text, const struct metadata *metadata,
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
        struct time_range *range = vec_extend(&filter->times, 1);
        ok = in_shares ? parse_share(item, whole, range) : parse_interval(item, range);
    }
    free(copy);
    return ok || fail(error,
                      "--time takes START,STOP in seconds, or shares such as 10%%/2 or "
                      "20%%-50%%, not '%s'",
                      text);
}

static bool all_events_have(const struct metadata *metadata, uint64_t field, const char *advice,
                            struct error *error)
{
    vec_for_each (event, &metadata->events)
        if (!((*event)->attr.sample_type & field) && !event_is_dummy(*event))
            return fail(error, "the samples of %s do not tell their %s", (*event)->name, advice);
    return true;
}

bool filter_compile(struct filter *filter, const struct filter_options *options,
                    const struct metadata *metadata, struct error *error)
{
    struct interner events = {0};
    bool ok = add_ids(&filter->pids, &options->pids, "--pid", error) &&
              add_ids(&filter->tids, &options->tids, "--tid", error) &&
              add_names(&filter->comms, &options->comms, error) &&
              add_names(&filter->dsos, &options->dsos, error) &&
              add_names(&filter->symbols, &options->symbols, error) &&
              add_names(&filter->regions, &options->regions, error) &&
              add_names(&events, &options->events, error) &&
              choose_events(filter, &events, metadata, error);
    interner_free(&events);
    if (ok && options->cpus)
        ok = cpus_parse(&filter->cpus, options->cpus, error) &&
             all_events_have(metadata, PERF_SAMPLE_CPU, "CPU: record with --sample-cpu", error);
    if (ok && options->times)
        ok = add_times(filter, options->times, metadata, error) &&
             all_events_have(metadata, PERF_SAMPLE_TIME, "time: record with -T", error);
    return ok;
}

bool filter_covers_event(const struct filter *filter, const struct recorded_event *event)
{
    return !filter->events.count ||
           (event->index < filter->events.count && filter->events.items[event->index]);
}

bool filter_covers(const struct filter *filter, const struct record *record)
{
    const struct sample *sample = &record->sample;
    if (record->header->type == PERF_RECORD_SAMPLE && !filter_covers_event(filter, record->event))
        return false;
    if (filter->cpus.count && sample->cpu >= 0 && !cpus_contain(&filter->cpus, sample->cpu))
        return false;
    vec_for_each (range, &filter->times)
        if (sample->time >= range->first && sample->time <= range->last)
            return true;
    return !filter->times.count || !sample->time;
}

bool filter_covers_region(struct filter *filter, const struct regions *regions,
                          const struct region *region)
{
    if (!filter->regions.values.count || !region)
        return !filter->regions.values.count;
    while (filter->region_verdicts.count <= region->index) {
        const char *path = regions->all.items[filter->region_verdicts.count]->path;
        bool chosen = false;
        vec_for_each (name, &filter->regions.values)
            chosen |= region_path_has(path, (const char *)name->data);
        vec_push(&filter->region_verdicts, chosen);
    }
    return filter->region_verdicts.items[region->index];
}

bool filter_check_regions(const struct filter *filter, const struct regions *regions,
                          struct error *error)
{
    vec_for_each (value, &filter->regions.values) {
        const char *name = (const char *)value->data;
        bool found = false;
        vec_for_each (region, &regions->all)
            found |= region_path_has((*region)->path, name);
        /* What has a comma was tried both as one name and as a list. */
        if (found || strchr(name, ','))
            continue;
        if (!regions->all.count)
            return fail(error, "the recording has no regions: mark them with <uncork/region.h>, "
                               "or record with --region-fn");
        error_set(error, 0, "the recording has no region '%s'. It has:", name);
        for (size_t i = 0; i < MIN(regions->all.count, LISTED_REGIONS); i++)
            error_append(error, " %s", regions->all.items[i]->path);
        error_append(error, "%s", regions->all.count > LISTED_REGIONS ? " ..." : "");
        return false;
    }
    return true;
}

void filter_free(struct filter *filter)
{
    struct interner *sets[] = {&filter->pids, &filter->tids,    &filter->comms,
                               &filter->dsos, &filter->symbols, &filter->regions};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        interner_free(sets[i]);
    vec_free(&filter->events);
    vec_free(&filter->cpus);
    vec_free(&filter->times);
    vec_free(&filter->region_verdicts);
}

void filter_options_free(struct filter_options *options)
{
    text_vec *lists[] = {&options->pids,    &options->tids,   &options->comms,  &options->dsos,
                         &options->symbols, &options->events, &options->regions};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_free(lists[i]);
}
