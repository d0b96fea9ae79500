#include "cli/commands.h"

#include "base/text.h"

const struct command *const commands[] = {
    &profile_command,      &view_command,     &record_command,
    &report_command,       &annotate_command, &script_command,
    &export_command,       &top_command,      &trace_command,
    &diff_command,         &stat_command,     &compare_command,
    &list_command,         &doctor_command,   &evlist_command,
    &buildid_list_command, &inject_command,   NULL,
};

const char *command_word(const struct command *command)
{
    const char *space = strrchr(command->name, ' ');
    return space ? space + 1 : command->name;
}

const struct command *command_named(const struct command *const *list, const char *word)
{
    for (; word && list && *list; list++)
        if (text_equal(command_word(*list), word))
            return *list;
    return NULL;
}
