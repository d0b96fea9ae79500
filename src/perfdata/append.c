#include "perfdata/append.h"

#include "perfdata/feature.h"

#define FLUSH_SIZE MIB

static bool counts_the_same(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
    return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
           a->config2 == b->config2 && a->bp_type == b->bp_type &&
           a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel;
}

/* A file has one attr for both runs, so it must describe the records of each. */
static bool reads_the_same(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
    return a->sample_type == b->sample_type && a->sample_id_all == b->sample_id_all &&
           a->sample_regs_user == b->sample_regs_user &&
           a->sample_regs_intr == b->sample_regs_intr &&
           a->branch_sample_type == b->branch_sample_type &&
           (a->sample_type & PERF_SAMPLE_PERIOD || a->sample_period == b->sample_period) &&
           (!(a->sample_type & PERF_SAMPLE_READ) || a->read_format == b->read_format);
}

static void list_events(const struct metadata *metadata, struct error *error)
{
    vec_for_each (event, &metadata->events)
        error_append(error, "%s%s", (*event)->index ? "," : "", (*event)->name);
}

static bool refuse_events(const struct earlier_run *run, const struct metadata *metadata,
                          struct error *error)
{
    error_set(error, 0, "cannot append to %s: it has different events, ", reader_name(run->reader));
    list_events(reader_metadata(run->reader), error);
    error_append(error, ", where this run has ");
    list_events(metadata, error);
    error_append(error, ". Record the same events, or to another file with -o.");
    return false;
}

static void adopt_ids(struct earlier_run *run, const struct recorded_event *earlier,
                      struct metadata *metadata, struct recorded_event *event)
{
    vec_for_each (id, &earlier->ids) {
        /* The kernel's numbering starts afresh at each boot. */
        uint64_t unused = *id;
        while (metadata_event_by_id(metadata, unused))
            unused += BIT(32);
        if (unused != *id)
            map_put_number(&run->new_ids, *id, unused);
        metadata_add_id(metadata, event, unused);
    }
}

static bool match_events(struct earlier_run *run, struct metadata *metadata, struct error *error)
{
    const struct metadata *earlier = reader_metadata(run->reader);
    size_t count = metadata->events.count;
    if (earlier->events.count != count)
        return refuse_events(run, metadata, error);
    bool *taken = xcalloc(count, sizeof *taken);
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++) {
        const struct recorded_event *old = earlier->events.items[i];
        size_t match = 0;
        while (match < count &&
               (taken[match] || !counts_the_same(&old->attr, &metadata->events.items[match]->attr)))
            match++;
        if (match == count) {
            ok = refuse_events(run, metadata, error);
        } else if (!reads_the_same(&old->attr, &metadata->events.items[match]->attr)) {
            ok = fail(error,
                      "cannot append to %s: its samples of %s have different fields or another "
                      "period. Use the options of its first run ('uncork report --header-only' "
                      "shows them), or another file with -o.",
                      reader_name(run->reader), old->name);
        } else {
            taken[match] = true;
            adopt_ids(run, old, metadata, metadata->events.items[match]);
        }
    }
    free(taken);
    return ok;
}

bool earlier_run_open(struct earlier_run *run, const char *path, struct metadata *metadata,
                      const struct notes *notes, struct error *error)
{
    *run = (struct earlier_run){
        .reader = reader_open(
            &(struct reader_options){.path = path, .as_stored = true, .notes = *notes}, error)};
    if (!run->reader)
        return false;
    const struct metadata *earlier = reader_metadata(run->reader);
    if (earlier->swapped || earlier->features[FEATURE_AUXTRACE].data)
        return fail(error, "cannot append to %s: it has aux data, or another byte order", path);
    if (!match_events(run, metadata, error))
        return false;

    vec_for_each (binary, &earlier->binaries)
        metadata_add_binary(metadata, *binary);
    if (earlier->features[FEATURE_SAMPLE_TIME].data)
        feature_load(metadata, FEATURE_SAMPLE_TIME, earlier->features[FEATURE_SAMPLE_TIME]);
    struct cursor compression = feature_cursor(earlier, FEATURE_COMPRESSED);
    cursor_take(&compression, 8);
    run->compression_level = (int)cursor_u32(&compression);
    return true;
}

static void renumber(const struct earlier_run *run, const struct record *record, byte_vec *copy,
                     const uint64_t *place)
{
    uint64_t id = place ? map_get(&run->new_ids, *place).number : 0;
    if (id)
        memcpy(copy->items + ((const uint8_t *)place - (const uint8_t *)record->header), &id,
               sizeof id);
}

static void copy_kernel_record(const struct earlier_run *run, const struct record *record,
                               byte_vec *copy, struct writer *writer)
{
    const struct perf_event_attr *attr = &record->event->attr;
    uint32_t type = record->header->type;
    copy->count = 0;
    memcpy(vec_extend(copy, record->header->size), record->header, record->header->size);
    renumber(run, record, copy, record_event_id(attr, record->header));
    if (type == PERF_RECORD_LOST)
        renumber(run, record, copy, (const uint64_t *)(record->header + 1));
    for (size_t i = 0; i < sample_counter_count(attr, &record->sample); i++)
        renumber(run, record, copy, sample_counter(attr, &record->sample, i).id_place);
    writer_add(writer, copy->items, copy->count);
}

bool earlier_run_copy(struct earlier_run *run, struct writer *writer, struct error *error)
{
    byte_vec copy = {0};
    bool ok = true;
    for (const struct record *record; ok && (record = reader_next(run->reader));) {
        const struct perf_event_header *header = record->header;
        run->samples += header->type == PERF_RECORD_SAMPLE;
        if (record->event)
            copy_kernel_record(run, record, &copy, writer);
        else if (header->type == RECORD_FINISHED_ROUND || is_extension_record(header))
            writer_add_plain(writer, header, header->size);
        ok = writer_backlog(writer) < FLUSH_SIZE || writer_flush(writer, error);
    }
    vec_free(&copy);
    /* Two rounds empty a reader's queue, so the runs cannot mix. */
    writer_end_round(writer);
    writer_end_round(writer);
    writer_add_extension(writer, EXTENSION_RUN_START, (struct bytes){0});
    if (!ok || reader_check(run->reader, error))
        return ok;
    error_append(error, " Nothing was appended.");
    return false;
}

void earlier_run_close(struct earlier_run *run)
{
    reader_close(run->reader);
    map_free(&run->new_ids);
    run->reader = NULL;
}
