#include "profile/fitted_cells.h"

#include "base/escape.h"
#include "base/text.h"

#define SHARES_OF_SYMBOL 4
#define USER_MARK "[.] "
#define INLINED_SUFFIX " (inlined)"

struct fitted_cells fitted_cells_for(const struct ranking_options *ranking)
{
    return (struct fitted_cells){.ranking = ranking, .text = output_to_memory()};
}

/* Where room is short, "[i] name" stands for "[.] name (inlined)". */
static const char *tight_form(struct fitted_cells *fitted, size_t column, const char *cell)
{
    if (fitted->ranking->keys[column] != SORT_SYMBOL || !starts_with(cell, USER_MARK) ||
        !ends_with(cell + strlen(USER_MARK), INLINED_SUFFIX))
        return cell;
    cell += strlen(USER_MARK);
    fitted->text.buffer.count = 0;
    put_text(&fitted->text, "[i] ");
    put_bytes(&fitted->text, cell, strlen(cell) - strlen(INLINED_SUFFIX));
    return output_text(&fitted->text);
}

void fitted_cells_add(struct fitted_cells *fitted, const char *const *cells)
{
    for (size_t i = 0; i < fitted->ranking->key_count; i++) {
        struct fitted_column *column = &fitted->columns[i];
        column->wanted = MAX(column->wanted, name_width(cells[i]));
        short_names_add(&column->names, tight_form(fitted, i, cells[i]));
    }
}

/* Returns the room that they take if none has more than so much for each of its shares. */
static int limit_widths(struct fitted_cells *fitted, int share)
{
    int taken = 0;
    for (size_t i = 0; i < fitted->ranking->key_count; i++) {
        struct fitted_column *column = &fitted->columns[i];
        enum sort_key key = fitted->ranking->keys[i];
        column->width =
            MAX(MIN(column->wanted, key == SORT_SYMBOL ? SHARES_OF_SYMBOL * share : share),
                name_width(sort_key_heading(key)));
        taken += CELL_SPACING + column->width;
    }
    return taken;
}

void fitted_cells_lay_out(struct fitted_cells *fitted, int room)
{
    int share = MAX(room, 1);
    while (limit_widths(fitted, share) > room && share > 1)
        share--;
    fitted->columns[fitted->ranking->key_count - 1].width +=
        MAX(room - limit_widths(fitted, share), 0);
}

const char *fitted_cell(struct fitted_cells *fitted, size_t column, const char *cell)
{
    struct fitted_column *own = &fitted->columns[column];
    return own->wanted <= own->width
               ? cell
               : short_name(&own->names, tight_form(fitted, column, cell), own->width);
}

void fitted_cells_free(struct fitted_cells *fitted)
{
    for (size_t i = 0; i < SORT_KEY_COUNT; i++)
        short_names_free(&fitted->columns[i].names);
    vec_free(&fitted->text.buffer);
}
