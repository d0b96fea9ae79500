#include "stat/count_file.h"

#include "perfdata/feature.h"

#include <stdio.h>

/* A reader needs only that a count's id leads to its event, so the kernel's ids are not used. */
static uint64_t id_of_event(size_t index)
{
    return index + 1;
}

static void describe_events(struct metadata *metadata, const struct event_list *events)
{
    vec_for_each (event, &events->all)
        metadata_add_event(metadata, &event->attr, event->name);
    vec_for_each (event, &metadata->events)
        metadata_add_id(metadata, *event, id_of_event((*event)->index));
    feature_store(metadata, FEATURE_STAT, &(byte_vec){0});
}

static size_t begin_update(byte_vec *out, uint64_t kind, uint64_t id)
{
    size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);
    pack_u64(out, kind);
    pack_u64(out, id);
    return start;
}

static void pack_units(byte_vec *out, const struct event_list *events)
{
    vec_for_each (event, &events->all) {
        uint64_t id = id_of_event(event_index(events, event));
        size_t start = begin_update(out, UPDATE_UNIT, id);
        pack_text(out, event->unit);
        record_end(out, start);
        start = begin_update(out, UPDATE_SCALE, id);
        pack_bytes(out, &event->scale, sizeof event->scale);
        record_end(out, start);
    }
}

static int compare_ints(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

/* An empty list becomes -1, which stands for any. */
static void sort_without_repeats(cpu_set *numbers)
{
    if (!numbers->count)
        vec_push(numbers, -1);
    vec_sort(numbers, compare_ints);
    size_t kept = 0;
    vec_for_each (number, numbers)
        if (!kept || numbers->items[kept - 1] != *number)
            numbers->items[kept++] = *number;
    numbers->count = kept;
}

static bool pack_places(struct count_writer *file, byte_vec *out, const struct count_table *table,
                        const struct counts *counts)
{
    cpu_set cpus = {0};
    cpu_set tids = {0};
    vec_for_each (count, &counts->all) {
        if (!table->events->all.items[count->event].tool) {
            vec_push(&cpus, count->cpu);
            vec_push(&tids, count->tid);
        }
    }
    sort_without_repeats(&cpus);
    sort_without_repeats(&tids);
    file->first_cpu = cpus.items[0];

    size_t start = record_begin(out, RECORD_THREAD_MAP, 0);
    pack_u64(out, tids.count);
    vec_for_each (tid, &tids) {
        const char *name = map_get(&table->thread_names, (uint64_t)*tid).pointer;
        map_put_number(&file->thread_positions, (uint64_t)*tid, file->thread_positions.count + 1);
        pack_u64(out, (uint64_t)*tid);
        snprintf((char *)vec_extend(out, THREAD_NAME_SIZE), THREAD_NAME_SIZE, "%s",
                 name ? name : "");
    }
    bool fits = record_end(out, start);

    start = record_begin(out, RECORD_CPU_MAP, 0);
    pack_u16(out, CPU_MAP_LIST);
    pack_u16(out, (uint16_t)cpus.count);
    vec_for_each (cpu, &cpus)
        pack_u16(out, (uint16_t)*cpu);
    fits &= record_end(out, start);
    vec_free(&cpus);
    vec_free(&tids);
    return fits;
}

static void pack_config(byte_vec *out, const struct count_file_config *config)
{
    /* If perf's old and new numbering agree, write the shorter form, which every perf reads. */
    uint64_t aggregation = stored_aggregation(config->aggregation, true);
    bool has_cache_level = aggregation != stored_aggregation(config->aggregation, false);
    const uint64_t values[] = {[CONFIG_AGGREGATION] = aggregation,
                               [CONFIG_INTERVAL] = config->interval_ms,
                               [CONFIG_SCALE] = !config->unscaled,
                               [CONFIG_CACHE_LEVEL] = 0};
    size_t start = record_begin(out, RECORD_STAT_CONFIG, 0);
    uint64_t count = CONFIG_CACHE_LEVEL + has_cache_level;
    pack_u64(out, count);
    for (uint64_t tag = 0; tag < count; tag++) {
        pack_u64(out, tag);
        pack_u64(out, values[tag]);
    }
    record_end(out, start);
}

static void pack_round(const struct count_writer *file, byte_vec *out, const struct counts *counts)
{
    vec_for_each (count, &counts->all) {
        /* Tool events such as duration_time have no CPU or thread, so they are stored under the
         * first. */
        bool has_place = count->cpu >= 0 || count->tid >= 0;
        uint64_t position = map_get(&file->thread_positions, (uint64_t)count->tid).number;
        size_t start = record_begin(out, RECORD_STAT, 0);
        pack_u64(out, id_of_event(count->event));
        pack_u32(out, (uint32_t)(has_place ? count->cpu : file->first_cpu));
        pack_u32(out, has_place ? (uint32_t)position - 1 : 0);
        pack_u64(out, count->value);
        pack_u64(out, count->enabled);
        pack_u64(out, count->running);
        record_end(out, start);
    }
    size_t start = record_begin(out, RECORD_STAT_ROUND, 0);
    pack_u64(out, file->config.interval_ms ? ROUND_INTERVAL : ROUND_FINAL);
    pack_u64(out, file->config.interval_ms ? counts->time_ns : counts->measured_ns);
    record_end(out, start);
}

bool count_writer_add_round(struct count_writer *file, const struct count_table *table,
                            const struct counts *counts, struct error *error)
{
    byte_vec out = {0};
    bool fits = true;
    if (!file->writer) {
        describe_events(&file->metadata, table->events);
        file->writer = writer_open(&file->metadata, &file->options);
        writer_start_run(file->writer);
        pack_units(&out, table->events);
        fits = pack_places(file, &out, table, counts);
        pack_config(&out, &file->config);
    }
    pack_round(file, &out, counts);
    if (fits)
        writer_add_plain(file->writer, out.items, out.count);
    vec_free(&out);
    return fits
               ? writer_flush(file->writer, error)
               : fail(error, "perf's format has no room for so many threads; use -x or -j instead");
}

bool count_writer_finish(struct count_writer *file, struct error *error)
{
    return writer_finish(file->writer, error);
}

void count_writer_free(struct count_writer *file)
{
    writer_free(file->writer);
    metadata_free(&file->metadata);
    map_free(&file->thread_positions);
}
