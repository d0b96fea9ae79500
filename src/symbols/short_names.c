#include "symbols/short_names.h"

#include "base/escape.h"
#include "base/text.h"
#include "symbols/shorten.h"

#include <stdio.h>

/* Names that this many words do not tell apart get numbers. */
#define MOST_KEPT_WORDS 4
#define COARSE_WIDTH 32

struct entry {
    const char *name, *text;
    uint32_t id;
    struct name_span kept[MOST_KEPT_WORDS];
    uint32_t kept_count;
};

struct fitting {
    struct arena *arena;
    int width;
    struct output text;
};

void short_names_add(struct short_names *set, const char *name)
{
    size_t count = set->names.values.count;
    if (intern_text_id(&set->names, name) == count)
        set->widest = MAX(set->widest, name_width(name));
}

static void fit(struct fitting *fitting, struct entry *entry, const char *suffix)
{
    fitting->text.buffer.count = 0;
    put_shortened(&fitting->text, entry->name, fitting->width - (int)strlen(suffix), entry->kept,
                  entry->kept_count);
    put_text(&fitting->text, suffix);
    const char *text = output_text(&fitting->text);
    entry->text = text_equal(text, entry->name) ? entry->name : arena_strdup(fitting->arena, text);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    return strcmp(a->text, b->text) ?: strcmp(a->name, b->name);
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* They are sorted, so all agree as far as the first and the last do. */
static void keep_first_difference(struct fitting *fitting, struct entry *alike, size_t count)
{
    size_t at = common_length(alike[0].name, alike[count - 1].name);
    for (struct entry *entry = alike; entry < alike + count; entry++) {
        /* The scope is needed only if what it leads to has not told them apart. */
        struct name_span word = word_around(entry->name, at, true);
        if (entry->kept_count && entry->kept[entry->kept_count - 1].start == word.start)
            word = word_around(entry->name, at, false);
        entry->kept[entry->kept_count++] = word;
        fit(fitting, entry, "");
    }
}

/* Words that have not helped give way to the number. */
static void number(struct fitting *fitting, struct entry *alike, size_t count, size_t *latest)
{
    for (struct entry *entry = alike; entry < alike + count; entry++) {
        char suffix[24];
        if (entry->text == entry->name)
            continue;
        entry->kept_count = 0;
        int length = snprintf(suffix, sizeof suffix, " ~%zu", ++*latest);
        fit(fitting, entry, length < fitting->width ? suffix : "");
    }
}

static void tell_apart(struct fitting *fitting, struct entry *entries, size_t count)
{
    size_t latest_number = 0;
    bool has_alike = true;
    for (int round = 0; round <= MOST_KEPT_WORDS && has_alike; round++) {
        has_alike = false;
        qsort(entries, count, sizeof *entries, compare_entries);
        for (size_t first = 0, end; first < count; first = end) {
            for (end = first + 1;
                 end < count && text_equal(entries[first].text, entries[end].text);)
                end++;
            if (end - first == 1)
                continue;
            has_alike = true;
            if (round < MOST_KEPT_WORDS)
                keep_first_difference(fitting, entries + first, end - first);
            else
                number(fitting, entries + first, end - first, &latest_number);
        }
    }
}

static void fit_all(struct short_names *set, int width, text_vec *texts)
{
    size_t count = set->names.values.count;
    struct fitting fitting = {.arena = &set->arena, .width = width, .text = output_to_memory()};
    struct entry *entries = xcalloc(count, sizeof *entries);
    for (uint32_t id = 0; id < count; id++) {
        entries[id] = (struct entry){.name = interned(&set->names, id), .id = id};
        fit(&fitting, &entries[id], "");
    }
    tell_apart(&fitting, entries, count);
    for (size_t i = 0; i < count; i++)
        *vec_slot(texts, entries[i].id) = entries[i].text;
    free(entries);
    vec_free(&fitting.text.buffer);
}

const char *short_name(struct short_names *set, const char *name, int width)
{
    if (name_width(name) <= width)
        return name;
    short_names_add(set, name);
    size_t index = (size_t)MAX(width, 0);
    text_vec *texts = vec_slot(&set->by_width, index);
    if (texts->count < set->names.values.count)
        fit_all(set, (int)index, texts);
    return texts->items[intern_text_id(&set->names, name)];
}

const char *short_name_within(struct short_names *set, const char *name, int width)
{
    if (name_width(name) > width && width > COARSE_WIDTH)
        width -= width % (width > 2 * COARSE_WIDTH ? 16 : 4);
    return short_name(set, name, width);
}

void short_names_free(struct short_names *set)
{
    interner_free(&set->names);
    vec_for_each (texts, &set->by_width)
        vec_free(texts);
    vec_free(&set->by_width);
    arena_free(&set->arena);
    set->widest = 0;
}
