#include "session/filter.h"

#include "base/io.h"
#include "base/text.h"
#include "import/lines.h"
#include "session/hybrid.h"
#include "symbols/everyday.h"
#include "symbols/qualifiers.h"

#include <fcntl.h>

#define LISTED_REGIONS 20
#define FILE_PREFIX "file://"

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

/* "cycles" also means "cycles:u", "cycles/period=1/" and "cpu_core/cycles/". */
static bool is_called(const char *name, struct bytes wanted)
{
    if (starts_with(name, (const char *)wanted.data) && strchr(":/", name[wanted.size]))
        return true;
    char *common = hybrid_common_name(name);
    bool found = common && is_called(common, wanted);
    free(common);
    return found;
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
    vec_for_each (name, &filter->symbols.values) {
        char *everyday = everyday_name((const char *)name->data, true).text;
        if (everyday)
            intern_text(&filter->everyday_symbols, everyday);
        free(everyday);
    }
    filter->drops_samples = options->events.count || options->regions.count || options->cpus ||
                            options->times || options->samples_only;
    filter->samples_only = options->samples_only;
    filter->hides_samples = options->pids.count || options->tids.count || options->comms.count ||
                            options->dsos.count || options->symbols.count;
    return ok && (!options->cpus || cpus_parse(&filter->cpus, options->cpus, error));
}

static bool check_stored_regions(const struct filter *filter, const struct metadata *metadata,
                                 struct error *error)
{
    struct regions regions = {0};
    regions_load(&regions, metadata);
    bool ok = filter_check_regions(filter, &regions, error);
    regions_free(&regions);
    return ok;
}

bool filter_add_origin(struct filter *filter, const struct filter_options *options,
                       const struct origin *origin, struct error *error)
{
    const struct metadata *metadata = origin->metadata;
    time_ranges *times = vec_slot(&filter->times, origin->number);
    if (!metadata)
        return !(options->times || options->cpus || options->pids.count || options->tids.count ||
                 options->regions.count) ||
               fail(error,
                    "%s is folded text, which has no times, CPUs, regions or ids to filter by",
                    origin->name);
    if (options->cpus &&
        !all_events_have(metadata, PERF_SAMPLE_CPU, "CPU: record with --sample-cpu", error))
        return false;
    if (options->times &&
        !(time_ranges_parse(times, options->times, metadata, error) &&
          all_events_have(metadata, PERF_SAMPLE_TIME, "time: record with -T", error)))
        return false;
    return !options->regions.count || metadata->is_pipe ||
           check_stored_regions(filter, metadata, error);
}

static bool covers_event(const struct filter *filter, const struct recorded_event *event)
{
    return !filter->events.count ||
           (event->index < filter->events.count && filter->events.items[event->index]);
}

static bool covers_cpu(const struct filter *filter, int32_t cpu)
{
    return !filter->cpus.count || cpu < 0 || cpus_contain(&filter->cpus, cpu);
}

bool filter_covers_region(const struct filter *filter, const struct region *region)
{
    vec_for_each (name, &filter->regions.values)
        if (region_is_within(region, (const char *)name->data))
            return true;
    return !filter->regions.values.count;
}

static bool covers_region(struct filter *filter, const struct regions *regions,
                          const struct region *region)
{
    if (!filter->regions.values.count || !region)
        return !filter->regions.values.count;
    while (filter->region_verdicts.count <= region->index)
        vec_push(&filter->region_verdicts,
                 filter_covers_region(filter, regions->all.items[filter->region_verdicts.count]));
    return filter->region_verdicts.items[region->index];
}

bool filter_covers(struct filter *filter, const struct regions *regions,
                   const struct resolved_sample *sample)
{
    return (sample->record || !filter->samples_only) && covers_event(filter, sample->event) &&
           covers_cpu(filter, sample->cpu) && covers_region(filter, regions, sample->region);
}

bool filter_covers_record(const struct filter *filter, const struct record *record)
{
    return covers_cpu(filter, record->sample.cpu) &&
           time_ranges_contain(&filter->times.items[0], record->sample.time);
}

static bool allows(const struct interner *set, const char *text)
{
    return !set->values.count || (text && is_interned(set, text, strlen(text)));
}

static bool allows_id(const struct interner *set, int32_t id)
{
    return !set->values.count || is_interned(set, &id, sizeof id);
}

bool filter_shows_thread(const struct filter *filter, const struct thread *thread, const char *name)
{
    return allows_id(&filter->pids, thread->pid) && allows_id(&filter->tids, thread->tid) &&
           allows(&filter->comms, name);
}

/* `malloc` and `__GI___libc_malloc` each choose the function in every view. */
static bool allows_alias(const struct filter *filter, const char *name)
{
    char *everyday = everyday_name(name, true).text;
    bool is_allowed = (everyday && allows(&filter->symbols, everyday)) ||
                      is_interned(&filter->everyday_symbols, name, strlen(name));
    free(everyday);
    return is_allowed;
}

static bool allows_names(const struct filter *filter, const struct names *names, bool in_kernel)
{
    for (const struct source_frame *each = names->frames; each <= names_outer(names); each++) {
        if (allows(&filter->symbols, each->function) ||
            (!in_kernel && each->function && allows_alias(filter, each->function)))
            return true;
        bool is_folded = each->definition && each->definition->folded_with;
        vec_for_each (name, &filter->symbols.values)
            if ((is_folded || memchr(name->data, '(', name->size)) &&
                function_is_called(each, (const char *)name->data))
                return true;
    }
    return false;
}

bool filter_shows_frame(struct filter *filter, struct symbols *symbols, const struct frame *frame)
{
    if (!allows(&filter->dsos, frame_binary_name(frame)) &&
        !allows(&filter->dsos, frame_binary_path(frame)))
        return false;
    if (!filter->symbols.values.count)
        return true;
    const struct names *names = frame_names(symbols, frame);
    uint64_t verdict = map_get(&filter->name_verdicts, (uintptr_t)names).number;
    if (!verdict)
        map_put_number(&filter->name_verdicts, (uintptr_t)names,
                       verdict = 1 + allows_names(filter, names, frame_in_kernel(frame)));
    return verdict - 1;
}

bool filter_check_regions(const struct filter *filter, const struct regions *regions,
                          struct error *error)
{
    vec_for_each (value, &filter->regions.values) {
        const char *name = (const char *)value->data;
        bool found = false;
        vec_for_each (region, &regions->all)
            found |= region_is_called(*region, name);
        /* What has a comma was tried both as one name and as a list. */
        if (found || strchr(name, ','))
            continue;
        if (!regions->all.count)
            return fail(error, "the recording has no regions: mark them with <uncork/region.h>, "
                               "or record with --region-fn");
        error_set(error, 0, "the recording has no region '%s'. It has:", name);
        for (size_t i = 0; i < MIN(regions->all.count, LISTED_REGIONS); i++)
            error_append(error, "%s %s", i ? "," : "", regions->all.items[i]->path);
        error_append(error, "%s", regions->all.count > LISTED_REGIONS ? " ..." : "");
        return false;
    }
    return true;
}

void filter_free(struct filter *filter)
{
    struct interner *sets[] = {
        &filter->pids,    &filter->tids,    &filter->comms,           &filter->dsos,
        &filter->symbols, &filter->regions, &filter->everyday_symbols};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        interner_free(sets[i]);
    vec_free(&filter->events);
    vec_free(&filter->cpus);
    vec_for_each (times, &filter->times)
        vec_free(times);
    vec_free(&filter->times);
    vec_free(&filter->region_verdicts);
    map_free(&filter->name_verdicts);
}

void filter_options_free(struct filter_options *options)
{
    text_vec *lists[] = {&options->pids,    &options->tids,   &options->comms,  &options->dsos,
                         &options->symbols, &options->events, &options->regions};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_free(lists[i]);
}
