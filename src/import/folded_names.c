#include "import/folded_names.h"

#include "base/text.h"
#include "import/lines.h"

#define DIGITS "0123456789"
/* A double has no smaller number. */
#define MOST_DECIMALS 330

/* Returns the character that the text starts by spelling out, or 0. */
static char escape_at(const char *text)
{
    static const char *const spellings[] = {"\\x20", "\\x23", "\\x5c", "\\x5f"};
    for (size_t i = 0; *text == '\\' && i < COUNT_OF(spellings); i++)
        if (starts_with(text, spellings[i]))
            return " #\\_"[i];
    return 0;
}

const char *folded_kind_mark(const char *name)
{
    size_t length = strlen(name);
    const char *mark = length > 4 ? name + length - 4 : NULL;
    return mark && starts_with(mark, "_[") && strchr("kij01", mark[2]) && mark[3] == ']' ? mark
                                                                                         : NULL;
}

void put_folded_name(struct output *out, const char *name)
{
    const char *mark = folded_kind_mark(name);
    bool starts_badly = *name == ' ' || text_equal(name, "#") || starts_with(name, "# ");
    for (const char *at = name; *at; at++) {
        if ((at == name && starts_badly) || at == mark || (*at == ' ' && !at[1]) || escape_at(at))
            put_format(out, "\\x%02x", *at);
        else
            put_char(out, *at);
    }
}

void folded_name_unescape(char *name)
{
    char *to = strchr(name, '\\');
    if (!to)
        return;
    for (const char *from = to; *from; to++) {
        char plain = escape_at(from);
        *to = (char)(plain ?: *from);
        from += plain ? strlen("\\x20") : 1;
    }
    *to = 0;
}

bool folded_parse_count(const char *text, long double *count, int *decimals)
{
    uint64_t whole;
    const char *point = text + strspn(text, DIGITS);
    *decimals = 0;
    if (!*point && parse_u64(text, &whole)) {
        *count = (long double)whole;
        return true;
    }
    char *end;
    if ((point == text && *text != '.') || text[strspn(text, DIGITS ".eE+-")])
        return false;
    *count = strtold(text, &end);
    if (end == text || *end)
        return false;
    long places = *point == '.' ? (long)strspn(point + 1, DIGITS) : 0;
    while (places && point[places] == '0')
        places--;
    const char *exponent = strpbrk(point, "eE");
    long shift = exponent ? strtol(exponent + 1, NULL, 10) : 0;
    places -= MIN(MAX(shift, -MOST_DECIMALS), MOST_DECIMALS);
    *decimals = *count > 0 ? (int)MIN(MAX(places, 0), MOST_DECIMALS) : 0;
    return true;
}

const char *folded_extra_count(const char *stack)
{
    static const char jit_label[] = "[JIT] tid "; /* of generated code without names */
    const char *word = stack + strlen(stack);
    while (word > stack && !is_blank(word[-1]) && word[-1] != ';')
        word--;
    const char *name_end = word;
    while (name_end > stack && is_blank(name_end[-1]))
        name_end--;
    long double count;
    int decimals;
    if (name_end == word || name_end == stack || !folded_parse_count(word, &count, &decimals) ||
        ((size_t)(word - stack) >= strlen(jit_label) &&
         starts_with(word - strlen(jit_label), jit_label)))
        return NULL;
    return word - 1;
}
