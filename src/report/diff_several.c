/* One old profile against several new ones, side by side. */
#include "report/diff.h"

#include "base/escape.h"

#include <math.h>
#include <stdio.h>

struct joined_row {
    const char *name;
    const struct change **changes; /* for each difference; NULL where neither side has it */
    double largest;
    bool is_listed;
};

typedef VEC(struct joined_row) joined_row_vec;

static int compare_rows(const void *left, const void *right)
{
    const struct joined_row *a = left;
    const struct joined_row *b = right;
    return COMPARE(b->largest, a->largest) ?: strcmp(a->name, b->name);
}

static joined_row_vec join(const struct difference *differences, const change_vec *lists,
                           size_t count, const struct diff_options *options)
{
    joined_row_vec rows = {0};
    struct interner names = {0};
    for (size_t i = 0; i < count; i++) {
        vec_for_each (change, &lists[i]) {
            uint32_t id = intern_text_id(&names, change->name);
            struct joined_row *row = vec_slot(&rows, id);
            row->name = change->name;
            row->changes = row->changes ?: xcalloc(count, sizeof(const struct change *));
            row->changes[i] = change;
            row->largest = MAX(row->largest, fabs(change->delta));
            row->is_listed |= change_is_listed(&differences[i], change, options);
        }
    }
    interner_free(&names);
    vec_sort(&rows, compare_rows);
    return rows;
}

static void put_headings(struct output *out, const struct difference *differences, size_t count,
                         const struct diff_options *options)
{
    put_text(out, "# Old: ");
    put_diff_side(out, differences, SIDE_OLD);
    for (size_t i = 0; i < count; i++) {
        put_format(out, "\n# New %zu: ", i + 1);
        put_diff_side(out, &differences[i], SIDE_NEW);
    }
    put_format(out, "\n# %s\n#\n# %9s", diff_explanation, "Old");
    for (size_t i = 0; i < count; i++) {
        char heading[32];
        snprintf(heading, sizeof heading, "Change %zu", i + 1);
        put_format(out, " %11s %11s   ", heading, "Error");
    }
    put_format(out, "  %s\n", diff_subject(&options->changes));
}

static void put_row(struct output *out, const struct joined_row *row,
                    const struct difference *differences, size_t count,
                    const struct diff_options *options)
{
    bool is_absolute = options->changes.is_absolute;
    for (size_t i = 0; i < count; i++) {
        struct change none =
            change_between(&differences[i], (struct amount[SIDE_COUNT]){0}, is_absolute);
        const struct change *change = row->changes[i] ?: &none;
        struct change_text text = format_change(&differences[i], change, is_absolute);
        if (!i)
            put_padded(out, text.old.text, 11);
        put_diff_change(out, change, &text, options->colour);
    }
    put_text(out, "  ");
    put_name(out, row->name, 0);
    put_char(out, '\n');
}

void print_diff_of_several(struct output *out, const struct difference *differences, size_t count,
                           const struct diff_options *options)
{
    change_vec *lists = xcalloc(count, sizeof *lists);
    for (size_t i = 0; i < count; i++)
        lists[i] = changes_list(&differences[i], &options->changes);
    joined_row_vec rows = join(differences, lists, count, options);
    if (!options->quiet)
        put_headings(out, differences, count, options);
    vec_for_each (row, &rows) {
        if (row->is_listed)
            put_row(out, row, differences, count, options);
        free(row->changes);
    }
    vec_free(&rows);
    for (size_t i = 0; i < count; i++)
        vec_free(&lists[i]);
    free(lists);
}
