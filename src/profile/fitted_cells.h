/* The cells of a ranking's rows, made to fit a screen. The symbol gets most of the room. */
#pragma once

#include "base/output.h"
#include "profile/ranking.h"
#include "symbols/short_names.h"

#define CELL_SPACING 2

struct fitted_column {
    struct short_names names;
    int wanted, width;
};

struct fitted_cells {
    const struct ranking_options *ranking;
    struct fitted_column columns[SORT_KEY_COUNT];
    struct output name, text; /* scratch */
};

struct fitted_cells fitted_cells_for(const struct ranking_options *ranking);
void fitted_cells_add(struct fitted_cells *fitted, const char *const *cells);
/* Sets each column's `width`. Together, with the space before each, they take at most `room`,
 * unless their headings need more. */
void fitted_cells_lay_out(struct fitted_cells *fitted, int room);
/* Not escaped. It lasts until the next call. */
const char *fitted_cell(struct fitted_cells *fitted, size_t column, const char *cell);
void fitted_cells_free(struct fitted_cells *fitted);
