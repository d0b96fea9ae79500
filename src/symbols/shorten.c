#include "symbols/shorten.h"

#include "base/escape.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <langinfo.h>
#include <locale.h>
#include <pthread.h>

/* Each cut measures the name again, and a name can be very long. */
#define MOST_CUTS 48
#define LONGEST_WORD 20

/* In the order in which they go. */
enum cut_kind { CUT_ARGUMENTS, CUT_PARAMETERS, CUT_FOLDERS, CUT_SCOPE, CUT_LAST_SCOPE };

struct cut {
    struct name_span span;
    enum cut_kind kind;
};

enum fate { SHOWN, DROPPED, KEPT };

struct draft {
    const char *name;
    uint32_t length;
    uint8_t *fates; /* by byte */
    VEC(struct cut) cuts;
    struct output text;
};

static const char *gap_text = "...";

static void choose_gap(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
    if (locale && text_equal(nl_langinfo_l(CODESET, locale), "UTF-8"))
        gap_text = "…";
    if (locale)
        freelocale(locale);
}

static const char *gap(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_gap);
    return gap_text;
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t end_of_word(const char *name, size_t start, size_t at)
{
    while (at - start < LONGEST_WORD && is_in_word(name[at]))
        at++;
    return at;
}

struct name_span word_around(const char *name, size_t at, bool skips_scopes)
{
    size_t start = at;
    while (start && is_in_word(name[start - 1]) && at - start < LONGEST_WORD / 2)
        start--;
    /* Of a long identifier, only whole words are kept. */
    while (start && start < at && is_in_word(name[start - 1]) && name[start - 1] != '_' &&
           !isupper((unsigned char)name[start]))
        start++;
    /* A sign goes with the word before it, as in "char*", or else with the one after. */
    size_t end = at + !!name[at];
    if (name[at] && (is_in_word(name[at]) || start == at))
        end = end_of_word(name, start, end);
    while (skips_scopes && starts_with(name + end, "::") && is_in_word(name[end + 2])) {
        start = end + 2;
        end = end_of_word(name, start, start);
    }
    while (start && continues_character(name[start]))
        start--;
    while (continues_character(name[end]))
        end++;
    return (struct name_span){.start = (uint32_t)start, .end = (uint32_t)end};
}

static void add_cut(struct draft *draft, enum cut_kind kind, uint32_t start, uint32_t end)
{
    if (end > start)
        vec_push(&draft->cuts, (struct cut){.span = {.start = start, .end = end}, .kind = kind});
}

static bool follows(const struct draft *draft, uint32_t at, const char *text)
{
    size_t size = strlen(text);
    return at >= size && memcmp(draft->name + at - size, text, size) == 0;
}

/* How many bytes at `at` are the sign of an operator, as in "operator<<", and so no brackets. */
static uint32_t operator_length(const struct draft *draft, uint32_t at)
{
    const char *rest = draft->name + at;
    if (starts_with(rest, "->"))
        return 2;
    if (!follows(draft, at, "operator"))
        return 0;
    return starts_with(rest, "()") || starts_with(rest, "[]") ? 2 : (uint32_t)strspn(rest, "<>=");
}

/* Where the bracket at `open` closes, or the name ends. */
static uint32_t closing(const struct draft *draft, uint32_t open)
{
    uint32_t at = open;
    for (uint32_t depth = 0; at < draft->length; at += MAX(operator_length(draft, at), 1)) {
        if (operator_length(draft, at))
            continue;
        depth += !!strchr("<([", draft->name[at]);
        if (strchr(">)]", draft->name[at]) && !--depth)
            break;
    }
    return at;
}

/* Rust's "<Vec<T> as Clone>::clone" and "slice::<impl [T]>::sort" name a type, and the bracket in
 * "parse (a.c)" or Go's "http.(*conn).serve" belongs to no function. */
static bool opens_list(const struct draft *draft, uint32_t at)
{
    const char *rest = draft->name + at;
    if (!at || !strchr("<([", *rest) || starts_with(rest, "<impl "))
        return false;
    char before = draft->name[at - 1];
    if (*rest == '<' && (follows(draft, at, "::") || follows(draft, at, "< ")))
        return true;
    return is_in_word(before) || strchr(">)]", before);
}

/* Lists a path's scopes as it meets them: "a::b::f" has "a::" and "b::". */
struct scopes {
    uint32_t start; /* of the word that is being read */
    size_t latest;  /* the cut of the scope before it, plus one */
};

static void end_scope(struct draft *draft, struct scopes *scopes, uint32_t end, uint32_t next)
{
    if (scopes->latest)
        draft->cuts.items[scopes->latest - 1].kind = CUT_SCOPE;
    add_cut(draft, CUT_LAST_SCOPE, scopes->start, end);
    *scopes = (struct scopes){.start = next, .latest = draft->cuts.count};
}

static void find_cuts(struct draft *draft)
{
    const char *name = draft->name;
    struct scopes scopes = {0};
    bool is_in_file_name = false;
    for (uint32_t at = 0; at < draft->length; at++) {
        if (operator_length(draft, at)) {
            at += operator_length(draft, at) - 1;
        } else if (starts_with(name + at, "(anonymous namespace)")) {
            at += strlen("(anonymous namespace)") - 1;
        } else if (opens_list(draft, at)) {
            uint32_t close = closing(draft, at);
            add_cut(draft, name[at] == '(' ? CUT_PARAMETERS : CUT_ARGUMENTS, at + 1, close);
            at = close;
        } else if (starts_with(name + at, ".so.")) {
            add_cut(draft, CUT_FOLDERS, at + strlen(".so"),
                    at + (uint32_t)strcspn(name + at, " )]"));
            at += (uint32_t)strcspn(name + at, " )]") - 1;
        } else if (name[at] == '/') {
            const char *slash = memrchr(name + at, '/', strcspn(name + at, " <(["));
            uint32_t last = (uint32_t)(slash - name);
            /* Go's packages start with a host, and an absolute path with the slash. */
            add_cut(draft, CUT_FOLDERS, scopes.latest || at > scopes.start ? scopes.start : at,
                    last);
            at = last;
            scopes = (struct scopes){.start = at + 1};
            is_in_file_name = true;
        } else if (starts_with(name + at, "::") && !opens_list(draft, at + 2) &&
                   at > scopes.start) {
            /* The gap takes the colons too. */
            end_scope(draft, &scopes, at + 2, at + 2);
            at++;
        } else if (name[at] == '.' && !is_in_file_name && at > scopes.start &&
                   !strchr(name + at, ':') && strchr(name + at, '(')) {
            end_scope(draft, &scopes, at + 1, at + 1); /* Java's packages */
        } else if (!is_in_word(name[at]) && !strchr("{}#~.-", name[at]) &&
                   !starts_with(name + at, "::<") && !starts_with(name + at, ":<")) {
            scopes = (struct scopes){.start = at + 1};
            is_in_file_name = name[at] == '(';
        }
    }
}

/* Of lists the longest goes first, and of scopes the outermost. */
static int compare_cuts(const void *left, const void *right)
{
    const struct cut *a = left;
    const struct cut *b = right;
    int by_length = COMPARE(b->span.end - b->span.start, a->span.end - a->span.start);
    return COMPARE(a->kind, b->kind) ?: (a->kind < CUT_SCOPE ? by_length : 0) ?: COMPARE(a->span.start, b->span.start);
}

/* Returns the width. */
static int spell(struct draft *draft)
{
    draft->text.buffer.count = 0;
    for (uint32_t start = 0, end; start < draft->length; start = end) {
        bool is_dropped = draft->fates[start] == DROPPED;
        for (end = start; end < draft->length && (draft->fates[end] == DROPPED) == is_dropped;)
            end++;
        if (is_dropped && (int)(end - start) > name_width(gap()))
            put_text(&draft->text, gap());
        else
            put_bytes(&draft->text, draft->name + start, end - start);
    }
    return name_width(output_text(&draft->text));
}

static void drop(struct draft *draft, uint32_t start, uint32_t end, enum fate which)
{
    for (uint32_t at = start; at < end; at++)
        if (draft->fates[at] == which)
            draft->fates[at] = DROPPED;
}

static uint32_t start_of_character(const struct draft *draft, uint32_t at)
{
    for (int i = 0; i < 3 && at && continues_character(draft->name[at]); i++)
        at--;
    return at;
}

/* Leaves `count` of the bytes with that fate: some at the start, and more at the end. */
static void drop_middle(struct draft *draft, uint32_t count, enum fate which)
{
    uint32_t start = 0;
    uint32_t end = draft->length;
    for (uint32_t left = count / 2; left && start < end; start++)
        left -= draft->fates[start] == which;
    for (uint32_t left = count - count / 2; left && start < end; end--)
        left -= draft->fates[end - 1] == which;
    while (continues_character(draft->name[end]))
        end++;
    drop(draft, start_of_character(draft, start), end, which);
}

static void squeeze(struct draft *draft, int width, enum fate which)
{
    /* A character has at most four bytes. Each step drops more than the one before. */
    uint32_t count = MIN(draft->length, 4 * (uint32_t)width);
    for (int excess; (excess = spell(draft) - width) > 0 && count;) {
        uint32_t left = 0;
        for (uint32_t at = 0; at < draft->length; at++)
            left += draft->fates[at] == which;
        count = MIN(count, left);
        count -= MIN(count, (uint32_t)MAX(MIN(excess, (int)count) / 4, 1));
        drop_middle(draft, count, which);
    }
}

static struct draft draft_of(const char *name)
{
    uint32_t length = (uint32_t)strlen(name);
    struct draft draft = {.name = name,
                          .length = length,
                          .fates = xcalloc(length + 1, 1),
                          .text = output_to_memory()};
    find_cuts(&draft);
    return draft;
}

static void draft_free(struct draft *draft)
{
    free(draft->fates);
    vec_free(&draft->cuts);
    vec_free(&draft->text.buffer);
}

void put_shortened(struct output *out, const char *name, int width, const struct name_span *kept,
                   size_t kept_count)
{
    if (name_width(name) <= width) {
        put_text(out, name);
        return;
    }
    if (width <= name_width(gap())) {
        put_repeated(out, '.', width);
        return;
    }
    struct draft draft = draft_of(name);
    for (size_t i = 0; i < kept_count; i++)
        memset(draft.fates + kept[i].start, KEPT, kept[i].end - kept[i].start);

    vec_sort(&draft.cuts, compare_cuts);
    for (size_t i = 0; i < MIN(draft.cuts.count, MOST_CUTS) && spell(&draft) > width; i++)
        drop(&draft, draft.cuts.items[i].span.start, draft.cuts.items[i].span.end, SHOWN);
    squeeze(&draft, width, SHOWN);
    squeeze(&draft, width, KEPT);
    put_text(out, spell(&draft) <= width ? output_text(&draft.text) : gap());
    draft_free(&draft);
}

void put_bare_name(struct output *out, const char *name)
{
    struct draft draft = draft_of(name);
    vec_for_each (cut, &draft.cuts) {
        uint32_t bracket = cut->kind <= CUT_PARAMETERS;
        drop(&draft, cut->span.start - bracket, MIN(cut->span.end + bracket, draft.length), SHOWN);
    }
    for (uint32_t at = 0; at < draft.length; at++)
        if (draft.fates[at] == SHOWN)
            put_char(&draft.text, name[at]);
    const char *rest = output_text(&draft.text);
    for (const char *scope; (scope = strstr(rest, "::")) && scope[2];)
        rest = scope + 2;
    put_text(out, *rest ? rest : name);
    draft_free(&draft);
}

bool can_be_shortened_to(const char *name, const char *text)
{
    struct output pattern = output_to_memory();
    bool has_gap = false;
    while (*text) {
        size_t gap_size =
            starts_with(text, "...") || starts_with(text, "…") ? 3 : 0; /* bytes, in both */
        has_gap |= gap_size;
        put_text(&pattern, gap_size ? "*" : strchr("*?[\\", *text) ? "\\" : "");
        put_bytes(&pattern, text, !gap_size);
        text += MAX(gap_size, 1);
    }
    bool matches = has_gap && fnmatch(output_text(&pattern), name, 0) == 0;
    vec_free(&pattern.buffer);
    return matches;
}
