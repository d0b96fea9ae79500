/* Prints counts as `perf stat` does: for people, as separated values, or as JSON. */
#pragma once

#include "report/stat/stat_printer.h"

void stat_print_interval(struct stat_printer *printer, const struct count_table *table);
/* `times` are the command's, or NULL. */
void stat_print_totals(struct stat_printer *printer, const struct count_table *table,
                       const struct cpu_times *times);
