/* Prints each region's calls, durations and counts, in stat's three formats. */
#pragma once

#include "regions/table.h"
#include "report/stat/stat.h"

/* `whole` is the table of the whole run, whose events and options hold for the regions too. Calls
 * and counts are those of an average run. Returns false if no region had a call. */
bool stat_print_regions(const struct stat_printer *printer, const struct count_table *whole,
                        struct region_table *regions);
