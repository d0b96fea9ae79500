/* The columns of a report and the order of its rows, as --sort and --fields choose them. */
#pragma once

#include "profile/ranking.h"

/* What a column of numbers shows. */
enum measure {
    MEASURE_LATENCY_TOTAL,
    MEASURE_LATENCY,
    MEASURE_TOTAL,
    MEASURE_SELF,
    MEASURE_KERNEL,
    MEASURE_USER,
    MEASURE_SAMPLES,
    MEASURE_PERIOD,
    /* A heap's table has these after its shares. They go with its first share. */
    MEASURE_ESTIMATE,
    MEASURE_ERROR,
    MEASURE_COUNT
};

struct column {
    bool is_key;
    enum measure measure; /* unless it is a key */
    enum sort_key key;
};

#define COLUMN_LIMIT (MEASURE_COUNT + SORT_KEY_COUNT)

/* Has no column twice. */
struct column_list {
    struct column items[COLUMN_LIMIT];
    size_t count;
    bool replaces_usual; /* it was given, and not after a plus */
};

/* Adds a list such as "overhead,sym" or "+period". */
bool column_list_parse(struct column_list *list, const char *text, struct error *error);
void column_list_add(struct column_list *list, struct column column);

struct column_choice {
    struct column_list sort, fields;
    bool show_samples, show_period;
    bool by_latency;
    int widths[COLUMN_LIMIT]; /* by position; 0 to fit the content */
};

/* Takes a list such as "10,0,20". */
bool column_widths_parse(int widths[COLUMN_LIMIT], const char *text, struct error *error);

/* Whether --sort or --fields names a column of latency. */
bool columns_need_latency(const struct column_choice *choice);
/* Sets the keys that tell rows apart. */
void columns_set_keys(const struct column_choice *choice, struct ranking_options *ranking);
/* From left to right. A key that the ranking lacks is left out. */
struct column_list columns_shown(const struct column_choice *choice,
                                 const struct ranking_options *ranking);
/* Changes the order of one section's rows, if --fields calls for it. */
void columns_sort_rows(const struct column_choice *choice, const struct ranking_options *ranking,
                       struct row *rows, size_t count);

static inline bool measure_is_latency(enum measure measure)
{
    return measure < MEASURE_TOTAL;
}

static inline bool measure_is_share(enum measure measure)
{
    return measure < MEASURE_SAMPLES;
}

const char *measure_heading(enum measure measure);
uint64_t measure_of(const struct row_weights *weights, enum measure measure);
