#include "formats/json.h"

#include "base/escape.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>

struct json json_to(struct output *out, enum json_spacing spacing)
{
    return (struct json){.out = out, .spacing = spacing};
}

static void put_due_break(struct json *json)
{
    if (!json->next_indent)
        return;
    put_char(json->out, '\n');
    put_text(json->out, json->next_indent);
    json->next_indent = NULL;
}

static void put_colon(const struct json *json)
{
    if (json->spacing == JSON_PERF_STAT)
        put_char(json->out, ' ');
    put_char(json->out, ':');
    if (json->spacing != JSON_COMPACT)
        put_char(json->out, ' ');
}

static void put_quoted(struct output *out, const char *text)
{
    put_char(out, '"');
    put_text(out, text);
    put_char(out, '"');
}

struct output *json_value(struct json *json, const char *key)
{
    if (json->needs_comma) {
        put_char(json->out, ',');
        if (json->spacing != JSON_COMPACT && !json->next_indent)
            put_char(json->out, ' ');
    }
    json->needs_comma = true;
    put_due_break(json);
    if (key) {
        put_quoted(json->out, key);
        put_colon(json);
    }
    return json->out;
}

static void open_container(struct json *json, const char *key, const char brackets[2])
{
    assert(json->depth < JSON_MAX_DEPTH);
    put_char(json_value(json, key), brackets[0]);
    json->closers[json->depth++] = brackets[1];
    json->needs_comma = false;
}

void json_object(struct json *json, const char *key)
{
    open_container(json, key, "{}");
}

void json_array(struct json *json, const char *key)
{
    open_container(json, key, "[]");
}

void json_end(struct json *json)
{
    assert(json->depth > 0);
    put_due_break(json);
    put_char(json->out, json->closers[--json->depth]);
    json->needs_comma = json->depth > 0;
    if (!json->depth)
        put_char(json->out, '\n');
}

void json_break(struct json *json, const char *indent)
{
    json->next_indent = indent;
}

void json_key(struct json *json, const char *untrusted)
{
    json_string(json, NULL, untrusted);
    put_colon(json);
    json->needs_comma = false;
}

void json_string(struct json *json, const char *key, const char *text)
{
    if (!text) {
        json_null(json, key);
        return;
    }
    put_char(json_value(json, key), '"');
    put_escaped(json->out, text, ESCAPE_JSON);
    put_char(json->out, '"');
}

void json_string_format(struct json *json, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    json_string(json, key, text);
    free(text);
}

void json_escaped_string(struct json *json, const char *key, const char *escaped)
{
    put_quoted(json_value(json, key), escaped);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
    put_signed(json_value(json, key), value, 0);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
    put_unsigned(json_value(json, key), value, 0);
}

void json_scaled(struct json *json, const char *key, uint64_t value, int decimals)
{
    uint64_t scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    json_unsigned(json, key, value / scale);
    if (value % scale) {
        put_char(json->out, '.');
        put_zero_padded(json->out, value % scale, decimals);
    }
}

void json_double(struct json *json, const char *key, double value)
{
    if (isfinite(value))
        put_format(json_value(json, key), "%.12g", value);
    else
        json_null(json, key);
}

void json_rounded(struct json *json, const char *key, double value, int decimals)
{
    if (isfinite(value))
        put_format(json_value(json, key), "%.*f", decimals, value);
    else
        json_null(json, key);
}

void json_bool(struct json *json, const char *key, bool value)
{
    put_text(json_value(json, key), value ? "true" : "false");
}

void json_null(struct json *json, const char *key)
{
    put_text(json_value(json, key), "null");
}
