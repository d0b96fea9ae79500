/* Parsers for the common kinds of option value. */
#include "base/text.h"
#include "cli/options.h"

#include <limits.h>

bool parse_flag_option(void *field, const char *text, struct error *error)
{
    *(bool *)field = true;
    return true;
}

bool parse_flag_off_option(void *field, const char *text, struct error *error)
{
    *(bool *)field = false;
    return true;
}

bool parse_count_option(void *field, const char *text, struct error *error)
{
    ++*(int *)field;
    return true;
}

bool parse_text_option(void *field, const char *text, struct error *error)
{
    *(const char **)field = text;
    return true;
}

bool parse_text_list_option(void *field, const char *text, struct error *error)
{
    vec_push((text_vec *)field, text);
    return true;
}

/* Clients of perf pass "-F 99" as one word, which its strtol allows. */
static bool parse_number(const char *text, uint64_t *value)
{
    return parse_u64(text + strspn(text, " "), value);
}

bool parse_int_option(void *field, const char *text, struct error *error)
{
    uint64_t value;
    if (!parse_number(text, &value) || value > INT_MAX)
        return fail(error, "'%s' is not a whole number from 0 to %d", text, INT_MAX);
    *(int *)field = (int)value;
    return true;
}

bool parse_positive_option(void *field, const char *text, struct error *error)
{
    uint64_t *value = field;
    return (parse_number(text, value) && *value > 0 && *value <= INT64_MAX) ||
           fail(error, "'%s' is not a whole number above 0", text);
}

bool parse_size_option(void *field, const char *text, struct error *error)
{
    return parse_size(text, field) || fail(error, "'%s' is not a size, such as 512K or 20M", text);
}

bool parse_ignored_option(void *field, const char *text, struct error *error)
{
    return true;
}

bool parse_percent_option(void *field, const char *text, struct error *error)
{
    return (parse_decimal(text, field) && *(double *)field <= 100) ||
           fail(error, "'%s' is not a number from 0 to 100", text);
}
