/* The tables of `report --waits`. The summary has their first rows. */
#pragma once

#include "base/output.h"
#include "profile/history.h"

/* Leaves out the rows below a percentage of their table's first. Returns false if there were no
 * waits. */
bool print_waits(struct output *out, const struct history *history, double least_percent);
