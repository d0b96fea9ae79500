/* The words of a line of `perf script`, and which of its fields each could be. */
#pragma once

#include "base/vec.h"

#define DIGITS "0123456789"
/* perf's widths. Ids had 5 columns before they got 7. */
#define COMM_WIDTH 16
#define OLD_ID_WIDTH 5
#define ID_WIDTH 7
#define TIME_WIDTH 13
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 16

struct word {
    const char *start, *end;
    size_t width; /* with the padding before it */
};

typedef VEC(struct word) word_vec;

struct word_span {
    const struct word *first, *past;
};

/* Replaces the content of `words`, and returns all of them. They point into the line. */
struct word_span words_split(word_vec *words, const char *line);

size_t word_length(const struct word *word);
bool word_is_made_of(const struct word *word, const char *characters);
/* Returns how many it has: "12/34" has two. A single one is stored in both. */
int word_parse_ids(const struct word *word, int32_t *pid, int32_t *tid);
bool word_parse_cpu(const struct word *word, int32_t *cpu);

typedef bool word_test(const struct word *word);
word_test word_is_id, word_is_cpu, word_is_misc, word_is_date, word_is_time_of_day, word_is_time;
word_test word_is_event, word_is_hex;
word_test word_is_address; /* in hexadecimal, and as wide as perf prints one */

#define RECORD_PREFIX "PERF_RECORD_"
