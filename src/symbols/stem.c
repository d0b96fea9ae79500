#include "symbols/stem.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define HEXADECIMAL DIGITS "abcdef"

/* Where a name ends that goes on with one of these and a number. */
static size_t length_before(const char *name, const char *const *suffixes, size_t count)
{
    for (const char *at = name + !!*name; (at = strchr(at, '.')); at++)
        for (size_t i = 0; i < count; i++)
            if (starts_with(at, suffixes[i]) && isdigit((unsigned char)at[strlen(suffixes[i])]))
                return (size_t)(at - name);
    return strlen(name);
}

static size_t length_before_clone(const char *name)
{
    static const char *const suffixes[] = {".constprop.", ".isra.", ".part.", ".cold.",
                                           ".specialized."};
    size_t length = length_before(name, suffixes, COUNT_OF(suffixes));
    return !name[length] && length > strlen(".cold") && ends_with(name, ".cold")
               ? length - strlen(".cold")
               : length;
}

bool is_clone(const char *name)
{
    return name[length_before_clone(name)];
}

/* V8 marks how far it has optimized a function: "JS:~parse", then "JS:*parse". */
static void drop_tier(char *name)
{
    char *mark = name + strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    if (mark[0] == ':' && mark[1] && strchr("~^+*", mark[1]))
        memmove(mark + 1, mark + 2, strlen(mark + 2) + 1);
}

static char *plain_name(const char *name, bool is_generated, struct arena *arena)
{
    char *plain = arena_strndup(arena, name, length_before_clone(name));
    char *end = strstr(plain, " [clone .") ?: strstr(plain, "@@");
    if (end && end > plain)
        *end = 0;
    if (is_generated)
        drop_tier(plain);
    return plain;
}

/* "JS:parse /src/main.js:12:3" and "py::parse:/src/main.py" keep the path's last part. */
static void take_path(char *stem, struct name_parts *parts, struct arena *arena)
{
    char *path = strstr(stem, " file:///") ?: strstr(stem, " /") ?: strstr(stem, ":/");
    if (!path)
        return;
    path++;
    char *last = strrchr(path, '/') + 1;
    char *place = strchrnul(last, ':');
    if (*place && !place[strspn(place, DIGITS ":")]) {
        parts->line = (uint32_t)strtoul(place + 1, NULL, 10);
        *place = 0;
    }
    parts->file = arena_strdup(arena, path);
    memmove(path, last, strlen(last) + 1);
}

/* Keeps so many bytes of each marker, and drops the rest of it with the number that follows. */
static void drop_numbers(char *stem)
{
    static const struct {
        const char *marker, *digits;
        size_t kept;
    } numbers[] = {
        {"$_", DIGITS, 2},        /* clang's lambdas */
        {"$$Lambda$", DIGITS, 8}, /* the JVM's classes for lambdas */
        {"/0x", HEXADECIMAL, 0},  /* its hidden classes */
        {".0x", HEXADECIMAL, 0},
        {"$Proxy", DIGITS, 6}, /* and those that its libraries generate */
        {"MethodAccessor", DIGITS, 14},
        {"ConstructorAccessor", DIGITS, 19},
        {"CGLIB$$", HEXADECIMAL, 5},
        {"._omp_fn.", DIGITS, 8}, /* OpenMP's parallel regions */
        {".omp_outlined..", DIGITS, 14},
        {"bpf_prog_", HEXADECIMAL, 8},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *out = strstr(stem, numbers[i].marker);
        size_t size = strlen(numbers[i].marker);
        for (const char *in = out; in && (*out = *in);) {
            size_t digits =
                starts_with(in, numbers[i].marker) ? strspn(in + size, numbers[i].digits) : 0;
            size_t kept = digits ? numbers[i].kept : 1;
            out = (char *)memmove(out, in, kept) + kept;
            in += digits ? size + digits : 1;
        }
    }
}

/* javac counts the lambdas of a whole class: "lambda$main$3". */
static void drop_lambda_number(char *stem)
{
    char *method = strstr(stem, "lambda$");
    char *number = method ? strchr(method + strlen("lambda$"), '$') : NULL;
    char *rest = number ? number + 1 + strspn(number + 1, DIGITS) : NULL;
    if (number && rest > number + 1)
        memmove(number, rest, strlen(rest) + 1);
}

struct name_parts split_name(const char *name, bool is_generated, struct arena *arena)
{
    /* With these, link-time optimization keeps the local functions of several files apart. */
    static const char *const renamed[] = {".lto_priv.", ".llvm.", ".__uniq."};
    if (*name == '[' || (!is_generated && !strpbrk(name, ".$@")))
        return (struct name_parts){.plain = name, .stem = name};
    struct name_parts parts = {.plain = plain_name(name, is_generated, arena)};
    char *stem =
        arena_strndup(arena, parts.plain, length_before(parts.plain, renamed, COUNT_OF(renamed)));
    if (is_generated)
        take_path(stem, &parts, arena);
    drop_numbers(stem);
    drop_lambda_number(stem);
    parts.stem = stem;
    return parts;
}
