/* The value of `report -g`. */
#pragma once

#include "cli/options.h"

option_parser parse_tree_option; /* struct tree_options */
