/* The subcommands. Each is defined in the file of its name. */
#pragma once

#include "cli/command.h"

extern const struct command stat_command;
extern const struct command list_command;
extern const struct command doctor_command;
