#include "import/folded_names.h"

#include "base/text.h"
#include "import/lines.h"

#define DIGITS "0123456789"
/* A double has no smaller number. */
#define MOST_DECIMALS 330

static const struct escape {
    const char *plain, *spelled;
} escapes[] = {{" ", "\\x20"},
               {"#", "\\x23"},
               {"\\", "\\x5c"},
               {"_", "\\x5f"},
               {BYTE_ORDER_MARK, "\\xef\\xbb\\xbf"}};

static const struct escape *escape_at(const char *text)
{
    for (size_t i = 0; *text == '\\' && i < COUNT_OF(escapes); i++)
        if (starts_with(text, escapes[i].spelled))
            return &escapes[i];
    return NULL;
}

static const struct escape *escape_for(const char *text)
{
    const struct escape *escape = escapes;
    while (!starts_with(text, escape->plain))
        escape++;
    return escape;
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
    bool starts_badly = *name == ' ' || text_equal(name, "#") || starts_with(name, "# ") ||
                        starts_with(name, BYTE_ORDER_MARK);
    for (const char *at = name; *at;) {
        if ((at == name && starts_badly) || at == mark || text_equal(at, " ") || escape_at(at)) {
            const struct escape *escape = escape_for(at);
            put_text(out, escape->spelled);
            at += strlen(escape->plain);
        } else {
            put_char(out, *at++);
        }
    }
}

void folded_name_unescape(char *name)
{
    char *to = strchr(name, '\\');
    if (!to)
        return;
    for (const char *from = to; *from;) {
        const struct escape *escape = escape_at(from);
        if (escape) {
            to = mempcpy(to, escape->plain, strlen(escape->plain));
            from += strlen(escape->spelled);
        } else {
            *to++ = *from++;
        }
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
