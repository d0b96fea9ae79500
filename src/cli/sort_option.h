/* --sort, for the views that rank rows. */
#pragma once

#include "cli/options.h"

option_parser parse_sort_option; /* struct ranking_options */
