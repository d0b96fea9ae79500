/* The order of a ranking's rows: by section, heaviest first, and then by their cells. */
#pragma once

#include "profile/ranking.h"

/* `cell_ids` has the ids of the rows' texts, one row after the other. */
void sort_rows(struct ranking *ranking, const uint32_t *cell_ids);
