/* Small helpers for strings, and strict parsers for what people type. None uses the locale. */
#pragma once

#include "base/common.h"

#include <string.h>

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *base_name(const char *path);
/* Cuts white space from both ends, in place. */
char *trim(char *text);
/* Splits a list in place: returns its next non-empty item, trimmed, or NULL at its end. */
char *next_item(char **list, const char *separators);
/* Writes up to 4 bytes, and returns their end. What is no character becomes '?', except for the
 * surrogates with which Python stands for a byte. */
char *put_utf8(char *out, uint32_t code);

/* Returns what follows the hexadecimal digits at `text`. Too many give UINT64_MAX. For long lists,
 * where strtoull() would take a third of the time. */
char *take_hex(char *text, uint64_t *value);

/* Each takes the whole text or fails: no sign, no overflow, nothing left over. */
bool parse_u64(const char *text, uint64_t *value);  /* decimal, or hexadecimal after 0x */
bool parse_size(const char *text, uint64_t *bytes); /* with an optional B, K, M, G or T */
bool parse_decimal(const char *text, double *value);
bool parse_seconds(const char *text, uint64_t *nanoseconds);  /* "12.000345", exactly */
bool parse_duration(const char *text, uint64_t *nanoseconds); /* "1.5s"; ns, us, ms, s, m, h or d */

/* Finds the likeliest meaning of a mistyped word: offer it every candidate, then read `best`,
 * which stays NULL if none is close. */
struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* "12.3 MB", in units of 1024. */
struct size_text {
    char text[16];
};

struct size_text format_size(uint64_t bytes);
