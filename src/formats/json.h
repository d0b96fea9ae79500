/* Writes JSON a value at a time, and supplies the punctuation.
 *
 * Each value takes a key, which is NULL in an array and at the top. A key is written as it is, so
 * one that comes from outside goes through json_key(), followed by its value with a NULL key. */
#pragma once

#include "base/output.h"

#define JSON_MAX_DEPTH 8

enum json_spacing {
    JSON_COMPACT,   /* {"a":1,"b":2} */
    JSON_SPACED,    /* {"a": 1, "b": 2} */
    JSON_PERF_STAT, /* {"a" : 1, "b" : 2} */
};

struct json {
    struct output *out;
    enum json_spacing spacing;
    bool needs_comma;
    const char *next_indent; /* not NULL if a line break is due */
    int depth;
    char closers[JSON_MAX_DEPTH];
};

struct json json_to(struct output *out, enum json_spacing spacing);

void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
/* Closes the innermost object or array. Closing the outermost also ends the line. */
void json_end(struct json *json);
/* Puts the next key, value or closing bracket on a new line, after `indent`. */
void json_break(struct json *json, const char *indent);
void json_key(struct json *json, const char *untrusted);

/* A NULL text is written as null. */
void json_string(struct json *json, const char *key, const char *text);
void json_string_format(struct json *json, const char *key, const char *format, ...) PRINTF_LIKE(3);
/* For text that has already been through ESCAPE_JSON. */
void json_escaped_string(struct json *json, const char *key, const char *escaped);

void json_signed(struct json *json, const char *key, int64_t value);
void json_unsigned(struct json *json, const char *key, uint64_t value);
/* Writes `value` / 10^`decimals`, exactly. */
void json_scaled(struct json *json, const char *key, uint64_t value, int decimals);
/* Both write null for a value that is not finite. */
void json_double(struct json *json, const char *key, double value);
void json_rounded(struct json *json, const char *key, double value, int decimals);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);

/* Starts a value that the caller then writes to the returned output. */
struct output *json_value(struct json *json, const char *key);
