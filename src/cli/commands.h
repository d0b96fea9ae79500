/* The subcommands. Each is defined in the file of its name. */
#pragma once

#include "cli/command.h"

extern const struct command stat_command;
extern const struct command list_command;
extern const struct command doctor_command;
extern const struct command buildid_list_command;
extern const struct command evlist_command;
extern const struct command inject_command;
extern const struct command export_command;
extern const struct command view_command, profile_command; /* both in view.c */
extern const struct command annotate_command;
extern const struct command diff_command;
extern const struct command compare_command;
extern const struct command report_command;
extern const struct command script_command;
extern const struct command record_command;
extern const struct command top_command;
extern const struct command trace_command;

/* In the order of the help; ends with NULL. */
extern const struct command *const commands[];

/* The word that chooses it: "record" for "stat record". */
const char *command_word(const struct command *command);
/* Returns NULL if the list has none, or if either is NULL. */
const struct command *command_named(const struct command *const *list, const char *word);
