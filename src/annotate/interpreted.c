#include "annotate/interpreted.h"

#include "base/text.h"

/* Of a longer function, only the lines around the sampled ones are shown. */
#define LONGEST_LISTING 100
#define LINES_AROUND 2

static const char *text_of(const struct interpreted_listing *listing, uint64_t line)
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
static void add_sampled_lines(struct interpreted_listing *listing)
{
    struct interner numbers = {0};
    vec_for_each (hit, &listing->function->hits) {
        const struct source_frame *place =
            (hit->names ?: symbols_find(listing->symbols, listing->function->binary, hit->offset))
                ->frames;
        if (!place->file)
            continue;
        listing->file = place->file;
        listing->first_line = place->definition ? place->definition->line : place->line;
        uint32_t number = intern(&numbers, &place->line, sizeof place->line);
        struct annotation_line *line = vec_slot(listing->hot_lines, number);
        line->kind = LINE_INTERPRETED;
        line->address = place->line;
        weight_add(&line->weight, hit->total);
        weight_add(&line->self, hit->weight);
    }
    vec_sort(listing->hot_lines, compare_by_line);
    interner_free(&numbers);
}

/* Its body is what is indented further than its start. */
static uint64_t find_last_line(const struct interpreted_listing *listing, uint64_t last_sampled)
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

static void add_range(const struct interpreted_listing *listing, uint64_t first, uint64_t last)
{
    const annotation_line_vec *sampled = listing->hot_lines;
    annotation_line_vec *lines = listing->lines;
    first = MAX(first, lines->count ? vec_last(lines).address + 1 : 1);
    for (uint64_t number = first; number <= last; number++) {
        size_t rank = vec_rank(sampled, address, number);
        struct annotation_line line = {.kind = LINE_INTERPRETED, .address = number};
        if (rank && sampled->items[rank - 1].address == number)
            line = sampled->items[rank - 1];
        line.text = arena_strdup(listing->arena, text_of(listing, number));
        vec_push(lines, line);
    }
}

static void add_source(const struct interpreted_listing *listing)
{
    const annotation_line_vec *sampled = listing->hot_lines;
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

void list_interpreted(struct interpreted_listing listing)
{
    add_sampled_lines(&listing);
    if (!listing.file)
        return;
    /* Such as "<string>", which names no file. */
    if (*listing.file == '<')
        listing.sources = NULL;
    vec_for_each (line, listing.hot_lines) {
        const char *text = text_of(&listing, line->address);
        line->text = arena_strdup(listing.arena, text + strspn(text, " "));
    }
    if (listing.sources && listing.sources->files.items->is_found)
        add_source(&listing);
    vec_sort(listing.hot_lines, compare_heaviest_first);
}
