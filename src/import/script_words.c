#include "import/script_words.h"

#include "base/text.h"
#include "import/lines.h"

#include <ctype.h>

#define LEAST_DECIMALS 6

size_t word_length(const struct word *word)
{
    return (size_t)(word->end - word->start);
}

bool word_is_made_of(const struct word *word, const char *characters)
{
    return word->start + strspn(word->start, characters) == word->end;
}

/* Returns what follows a number that fits, or NULL. */
static const char *take_id(const char *text, int32_t *id)
{
    char *end;
    if (!isdigit((unsigned char)text[*text == '-']))
        return NULL;
    long value = strtol(text, &end, 10);
    *id = (int32_t)value;
    return value == *id ? end : NULL;
}

int word_parse_ids(const struct word *word, int32_t *pid, int32_t *tid)
{
    const char *end = take_id(word->start, pid);
    if (end && end == word->end) {
        *tid = *pid;
        return 1;
    }
    return end && *end == '/' && take_id(end + 1, tid) == word->end ? 2 : 0;
}

bool word_is_id(const struct word *word)
{
    int32_t id;
    return word_parse_ids(word, &id, &id);
}

bool word_parse_cpu(const struct word *word, int32_t *cpu)
{
    return *word->start == '[' && word->end[-1] == ']' &&
           take_id(word->start + 1, cpu) == word->end - 1;
}

bool word_is_cpu(const struct word *word)
{
    int32_t cpu;
    return word_parse_cpu(word, &cpu);
}

bool word_is_time(const struct word *word)
{
    const char *point = word->start + strspn(word->start, DIGITS);
    size_t decimals = point > word->start && *point == '.' ? strspn(point + 1, DIGITS) : 0;
    return decimals >= LEAST_DECIMALS && point + decimals + 2 == word->end && word->end[-1] == ':';
}

bool word_is_time_of_day(const struct word *word)
{
    return word_length(word) >= strlen("00:00:00") && word->start[2] == ':' &&
           word_is_made_of(word, DIGITS ":.");
}

bool word_is_date(const struct word *word)
{
    return word_length(word) == strlen("2000-01-01") && word_is_made_of(word, DIGITS "-");
}

bool word_is_misc(const struct word *word)
{
    return word_length(word) <= 3 && word_is_made_of(word, "KUHGgMESp");
}

bool word_is_event(const struct word *word)
{
    return word_length(word) > 1 && word->end[-1] == ':' &&
           !starts_with(word->start, RECORD_PREFIX);
}

bool word_is_hex(const struct word *word)
{
    return word_length(word) <= ADDRESS_WIDTH && word_is_made_of(word, DIGITS "abcdefABCDEF");
}

bool word_is_address(const struct word *word)
{
    return word->width >= ADDRESS_WIDTH && word_is_hex(word);
}

struct word_span words_split(word_vec *words, const char *line)
{
    words->count = 0;
    vec_reserve(words, 1);
    const char *column = line;
    for (const char *at = line; *(at += strspn(at, BLANKS));) {
        struct word word = {.start = at, .end = at + strcspn(at, BLANKS)};
        word.width = (size_t)(word.end - MIN(column, word.start));
        vec_push(words, word);
        at = word.end;
        column = word.end + 1;
        /* The second of two ids is padded on its right. */
        const char *slash = memchr(word.start, '/', word_length(&word));
        size_t missing = slash ? OLD_ID_WIDTH - MIN((size_t)(at - slash - 1), OLD_ID_WIDTH) : 0;
        column += missing && word_is_id(&word) ? MIN(missing, strspn(at + (*at != 0), " ")) : 0;
    }
    return (struct word_span){words->items, words->items + words->count};
}
