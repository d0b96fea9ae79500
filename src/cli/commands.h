/* The subcommands. Each is defined in the file of its name. */
#pragma once

#include "cli/command.h"
