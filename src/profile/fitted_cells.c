#include "profile/fitted_cells.h"

#include "base/escape.h"
#include "base/text.h"

#include <limits.h>

#define SHARES_OF_SYMBOL 4
#define USER_MARK "[.] "
#define INLINED_SUFFIX " (inlined)"

struct fitted_cells fitted_cells_for(const struct ranking_options *ranking)
{
    return (struct fitted_cells){
        .ranking = ranking, .name = output_to_memory(), .text = output_to_memory()};
}

/* Of a symbol only the name is shortened. "[i] name" then stands for "[.] name (inlined)". */
struct cell_parts {
    char mark[sizeof USER_MARK];
    const char *name; /* lasts until the next cell is split */
};

static struct cell_parts split_cell(struct fitted_cells *fitted, size_t column, const char *cell)
{
    struct cell_parts parts = {.name = cell};
    size_t mark_length = strlen(USER_MARK);
    if (fitted->ranking->keys[column] != SORT_SYMBOL || *cell != '[' ||
        strnlen(cell, mark_length) < mark_length)
        return parts;
    memcpy(parts.mark, cell, mark_length);
    parts.name += mark_length;
    if (text_equal(parts.mark, USER_MARK) && ends_with(parts.name, INLINED_SUFFIX)) {
        parts.mark[1] = 'i';
        fitted->name.buffer.count = 0;
        put_bytes(&fitted->name, parts.name, strlen(parts.name) - strlen(INLINED_SUFFIX));
        parts.name = output_text(&fitted->name);
    }
    return parts;
}

void fitted_cells_add(struct fitted_cells *fitted, const char *const *cells)
{
    for (size_t i = 0; i < fitted->ranking->key_count; i++) {
        struct fitted_column *column = &fitted->columns[i];
        column->wanted = MAX(column->wanted, name_width(cells[i]));
        short_names_add(&column->names, split_cell(fitted, i, cells[i]).name);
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
    int share = MIN(MAX(room, 1), INT_MAX / SHARES_OF_SYMBOL);
    while (limit_widths(fitted, share) > room && share > 1)
        share--;
    fitted->columns[fitted->ranking->key_count - 1].width +=
        MAX(room - limit_widths(fitted, share), 0);
}

const char *fitted_cell(struct fitted_cells *fitted, size_t column, const char *cell)
{
    struct fitted_column *own = &fitted->columns[column];
    if (own->wanted <= own->width)
        return cell;
    struct cell_parts parts = split_cell(fitted, column, cell);
    fitted->text.buffer.count = 0;
    put_text(&fitted->text, parts.mark);
    put_text(&fitted->text,
             short_name(&own->names, parts.name, own->width - (int)strlen(parts.mark)));
    return output_text(&fitted->text);
}

void fitted_cells_free(struct fitted_cells *fitted)
{
    for (size_t i = 0; i < SORT_KEY_COUNT; i++)
        short_names_free(&fitted->columns[i].names);
    vec_free(&fitted->name.buffer);
    vec_free(&fitted->text.buffer);
}
