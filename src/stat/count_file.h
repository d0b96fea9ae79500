/* Counts in a perf.data file, as `perf stat record` stores them: first the lists of threads and
 * CPUs, then for each round a record for every count so far, which names its thread by position. */
#pragma once

#include "perfdata/reader.h"
#include "perfdata/writer.h"
#include "stat/count_table.h"

struct count_file_config {
    enum aggregation aggregation;
    uint64_t interval_ms; /* or 0 for one round, at the end */
    bool unscaled;
};

/* The caller sets `options` and `config`, and may put further features into `metadata`. */
struct count_writer {
    struct writer_options options;
    struct count_file_config config;
    struct metadata metadata;

    struct writer *writer;
    struct map thread_positions; /* each plus one */
    int first_cpu;
};

/* The file is valid after each round. `table` has the events and the threads' names. */
bool count_writer_add_round(struct count_writer *file, const struct count_table *table,
                            const struct counts *counts, struct error *error);
bool count_writer_finish(struct count_writer *file, struct error *error);
void count_writer_free(struct count_writer *file);

/* The caller sets the first three. The table receives the events, names and topology. */
struct count_reader {
    const struct metadata *metadata;
    const char *name; /* for messages */
    struct count_table *table;

    struct count_file_config config;
    struct event_list events;
    struct counts counts; /* of the latest round */

    pid_vec tids;
    bool has_whole_round;
};

enum count_reading { COUNTS_READ, COUNTS_NEED_MORE, COUNTS_AT_END, COUNTS_FAILED };

enum count_reading count_reader_take(struct count_reader *file, const struct record *record,
                                     struct error *error);
/* Takes records until a round is whole. */
enum count_reading count_reader_next_round(struct count_reader *file, struct reader *reader,
                                           struct error *error);
void count_reader_free(struct count_reader *file);

/* The file's numbers. */
enum { CONFIG_AGGREGATION, CONFIG_INTERVAL, CONFIG_SCALE, CONFIG_CACHE_LEVEL };
enum { UPDATE_UNIT, UPDATE_SCALE, UPDATE_NAME };
enum { CPU_MAP_LIST };
enum { ROUND_INTERVAL, ROUND_FINAL };
#define THREAD_NAME_SIZE 16

/* perf renumbered its later aggregations when it gained CONFIG_CACHE_LEVEL. */
static inline uint64_t stored_aggregation(enum aggregation kind, bool has_cache_level)
{
    static const uint8_t numbers[][2] = {
        [PER_CPU] = {0, 0},  [PER_NOTHING] = {1, 1}, [PER_SOCKET] = {2, 2}, [PER_DIE] = {3, 3},
        [PER_CORE] = {4, 6}, [PER_THREAD] = {5, 7},  [PER_NODE] = {7, 9},
    };
    return numbers[kind][has_cache_level];
}
