#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && text_equal(text + length - strlen(suffix), suffix);
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

char *next_item(char **list, const char *separators)
{
    while (*list) {
        char *item = trim(strsep(list, separators));
        if (*item)
            return item;
    }
    return NULL;
}

char *take_hex(char *text, uint64_t *value)
{
    uint64_t number = 0;
    uint64_t overflow = 0;
    for (; isxdigit((unsigned char)*text); text++) {
        overflow |= number >> 60;
        number = number << 4 | (uint64_t)((*text & 15) + 9 * (*text >> 6));
    }
    *value = overflow ? UINT64_MAX : number;
    return text;
}

/* Returns what follows the number, or NULL if there is no number. */
static const char *parse_leading_u64(const char *text, int base, uint64_t *value)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, base);
    return errno ? NULL : end;
}

bool parse_u64(const char *text, uint64_t *value)
{
    const char *rest = parse_leading_u64(text, strncasecmp(text, "0x", 2) == 0 ? 16 : 10, value);
    return rest && !*rest;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "BKMGT";
    const char *rest = parse_leading_u64(text, 10, bytes);
    if (!rest || !*rest)
        return rest != NULL;
    const char *unit = strchr(units, toupper((unsigned char)*rest++));
    if (!unit || (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
        return false;
    return !__builtin_mul_overflow(*bytes, BIT(10 * (unit - units)), bytes);
}

bool parse_decimal(const char *text, double *value)
{
    if (text[strspn(text, DIGITS ".")])
        return false;
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end;
}

bool parse_seconds(const char *text, uint64_t *nanoseconds)
{
    uint64_t seconds;
    const char *rest = parse_leading_u64(text, 10, &seconds);
    if (!rest || seconds >= UINT64_MAX / 1000000000)
        return false;
    *nanoseconds = seconds * 1000000000;
    if (*rest == '.')
        for (uint64_t unit = 100000000; isdigit((unsigned char)*++rest); unit /= 10)
            *nanoseconds += (uint64_t)(*rest - '0') * unit;
    return !*rest;
}

#define LONGEST_COMPARED 127

/* Edits that turn one word into the other, where swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED);
    size_t b_length = strnlen(b, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            size_t replaced = above[j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
            row[j] = MIN(replaced, MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t distance = edit_distance(suggestion->typed, candidate);
    bool close = distance <= 1 + strlen(suggestion->typed) / 4;
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

struct size_text format_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit ? 1 : 0, value, units[unit]);
    return size;
}

bool parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6},   {"s", 1e9},
                 {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    size_t length = strspn(text, "0123456789.");
    char *digits = xstrndup(text, length);
    double number;
    bool is_number = parse_decimal(digits, &number);
    free(digits);
    const char *unit = text + length + strspn(text + length, " ");
    for (size_t i = 0; is_number && i < COUNT_OF(units); i++) {
        if (text_equal(unit, units[i].name) && number * units[i].nanoseconds < (double)INT64_MAX) {
            *nanoseconds = (uint64_t)(number * units[i].nanoseconds);
            return true;
        }
    }
    return false;
}

char *put_utf8(char *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    bool is_escaped_byte = code >= 0xdc80 && code <= 0xdcff;
    if (!is_escaped_byte && (!code || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)))
        code = '?';
    unsigned more =
        is_escaped_byte ? 0 : (unsigned)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}
