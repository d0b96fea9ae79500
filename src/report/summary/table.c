#include "report/summary/table.h"

#include "base/escape.h"
#include "symbols/short_names.h"

#define SPACING 2
#define NARROWEST_NAMES 24

void summary_table_add(struct summary_table *table, const char *figures, const char *first,
                       const char *second)
{
    vec_push(&table->rows, (struct table_row){.figures = figures, .names = {first, second}});
}

static void put_rows(struct output *out, const struct summary_table *table, int width)
{
    struct short_names columns[NAME_COLUMNS] = {0};
    vec_for_each (row, &table->rows)
        for (size_t i = 0; i < NAME_COLUMNS; i++)
            short_names_add(&columns[i], row->names[i]);
    int room = MAX(width - (int)strlen(table->rows.items->figures) - 2 * SPACING, NARROWEST_NAMES);
    int second = MIN(columns[1].widest, MAX(room / 3, room - columns[0].widest));
    int first = MIN(columns[0].widest, room - second);

    int padded = 0;
    vec_for_each (row, &table->rows)
        padded = MAX(padded, name_width(short_name(&columns[0], row->names[0], first)));

    put_char(out, '\n');
    vec_for_each (row, &table->rows) {
        bool has_second = *row->names[1];
        put_text(out, row->figures);
        put_repeated(out, ' ', SPACING);
        put_name(out, short_name(&columns[0], row->names[0], first), has_second ? -padded : 0);
        put_repeated(out, ' ', has_second ? SPACING : 0);
        put_name(out, short_name(&columns[1], row->names[1], second), 0);
        put_char(out, '\n');
    }
    for (size_t i = 0; i < NAME_COLUMNS; i++)
        short_names_free(&columns[i]);
}

void summary_table_finish(struct summary_table *table, struct output *out, int width)
{
    if (table->rows.count > 1)
        put_rows(out, table, width);
    vec_free(&table->rows);
    arena_free(&table->arena);
}
