/* A report's rows as a tree, with a level for each sort key. */
#pragma once

#include "report/section.h"

/* Changes the order of the section's rows. */
void print_hierarchy(struct report_section *section);
