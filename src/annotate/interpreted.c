#include "annotate/interpreted.h"

#include "base/text.h"

/* Of a longer function, only the lines around the sampled ones are shown. */
#define LONGEST_LISTING 100
#define LINES_AROUND 2

struct listing_of_source {
    struct annotation *annotation;
    struct sources *sources; /* NULL if the text is not to be shown */
    const char *file;
    uint32_t first_line;
};

static const char *text_of(const struct listing_of_source *listing, uint64_t line)
{
    return listing->sources ? sources_indented_line(listing->sources, listing->file, (uint32_t)line)
                            : "";
}

static int compare_by_line(const void *left, const void *right)
{
    return COMPARE(((const struct annotation_line *)left)->address,
                   ((const struct annotation_line *)right)->address);
}

/* Each once, in the order of the source. */
static void add_sampled_lines(struct listing_of_source *listing, struct symbols *symbols)
{
    struct annotation *annotation = listing->annotation;
    struct interner numbers = {0};
    vec_for_each (hit, &annotation->function->hits) {
        const struct source_frame *place =
            (hit->names ?: symbols_find(symbols, annotation->function->binary, hit->offset))
                ->frames;
        if (!place->file)
            continue;
        listing->file = place->file;
        listing->first_line = place->definition ? place->definition->line : place->line;
        uint32_t number = intern(&numbers, &place->line, sizeof place->line);
        struct annotation_line *line = vec_slot(&annotation->hot_lines, number);
        line->kind = LINE_INTERPRETED;
        line->address = place->line;
        weight_add(&line->weight, hit->total);
        weight_add(&line->self, hit->weight);
    }
    vec_sort(&annotation->hot_lines, compare_by_line);
    interner_free(&numbers);
}

/* Its body is what is indented further than its start. */
static uint64_t find_last_line(const struct listing_of_source *listing, uint64_t last_sampled)
{
    size_t indent = strspn(text_of(listing, listing->first_line), " ");
    uint64_t last = last_sampled;
    for (uint64_t line = last + 1; line <= last_sampled + LONGEST_LISTING; line++) {
        const char *text = text_of(listing, line);
        if (*text && strspn(text, " ") <= indent)
            break;
        last = *text ? line : last;
    }
    return last;
}

static void add_range(const struct listing_of_source *listing, uint64_t first, uint64_t last)
{
    const annotation_line_vec *sampled = &listing->annotation->hot_lines;
    annotation_line_vec *lines = &listing->annotation->lines;
    first = MAX(first, lines->count ? vec_last(lines).address + 1 : 1);
    for (uint64_t number = first; number <= last; number++) {
        size_t rank = vec_rank(sampled, address, number);
        struct annotation_line line = {.kind = LINE_INTERPRETED, .address = number};
        if (rank && sampled->items[rank - 1].address == number)
            line = sampled->items[rank - 1];
        line.text = arena_strdup(&listing->annotation->arena, text_of(listing, number));
        vec_push(lines, line);
    }
}

static void add_source(const struct listing_of_source *listing)
{
    const annotation_line_vec *sampled = &listing->annotation->hot_lines;
    uint64_t first = MIN(listing->first_line, sampled->items->address);
    uint64_t last = find_last_line(listing, vec_last(sampled).address);
    if (last - first < LONGEST_LISTING) {
        add_range(listing, first, last);
        return;
    }
    add_range(listing, first, first);
    vec_for_each (line, sampled)
        add_range(listing, line->address - MIN(line->address, LINES_AROUND),
                  MIN(line->address + LINES_AROUND, last));
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct annotation_line *a = left;
    const struct annotation_line *b = right;
    return COMPARE(b->weight.value, a->weight.value) ?: compare_by_line(a, b);
}

void list_interpreted(struct annotation *annotation, const struct annotator *annotator,
                      struct sources *sources)
{
    struct listing_of_source listing = {.annotation = annotation};
    add_sampled_lines(&listing, annotator->symbols);
    if (!listing.file)
        return;
    /* Such as "<string>", which names no file. */
    if (!annotator->options.hide_source && *listing.file != '<')
        listing.sources = sources;
    vec_for_each (line, &annotation->hot_lines) {
        const char *text = text_of(&listing, line->address);
        line->text = arena_strdup(&annotation->arena, text + strspn(text, " "));
    }
    if (listing.sources && sources->files.items->is_found)
        add_source(&listing);
    vec_sort(&annotation->hot_lines, compare_heaviest_first);
}
