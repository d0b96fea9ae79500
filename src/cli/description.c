#include "cli/description.h"

#include "base/escape.h"
#include "cli/commands.h"

static void put_member(struct output *out, const char *key, const char *text)
{
    put_format(out, "\"%s\": \"", key);
    put_escaped(out, text ?: "", ESCAPE_JSON);
    put_text(out, "\", ");
}

static void put_option(struct output *out, const struct option *option, char letter,
                       const char *group)
{
    static const char *const values[] = {[VALUE_REQUIRED] = "required",
                                         [VALUE_NONE] = "none",
                                         [VALUE_ATTACHED] = "attached",
                                         [VALUE_IF_PRESENT] = "optional"};
    put_text(out, "\n    {");
    put_member(out, "group", group);
    put_member(out, "letter", (const char[]){letter, '\0'});
    put_member(out, "name", option->name);
    put_member(out, "value", values[option->value]);
    put_member(out, "placeholder", option->placeholder);
    put_member(out, "help", option->help);
    put_format(out, "\"negatable\": %s}", option_can_be_negated(option) ? "true" : "false");
}

static void put_command(struct output *out, const struct command *command)
{
    put_text(out, "\n  {");
    put_member(out, "name", command->name);
    put_member(out, "summary", command->summary);
    put_member(out, "usage", command->usage);
    put_member(out, "example", command->example);
    put_text(out, "\"options\": [");
    const char *title = NULL;
    const char *separator = "";
    for_each_option (group, option, &command->syntax) {
        title = group->title ?: title;
        put_text(out, separator);
        put_option(out, option, option_letter(&command->syntax, option), title);
        separator = ",";
    }
    put_text(out, "]}");
}

void describe_commands(struct output *out)
{
    put_char(out, '[');
    for (const struct command *const *command = commands; *command; command++) {
        put_text(out, command == commands ? "" : ",");
        put_command(out, *command);
        for (const struct command *const *part = (*command)->subcommands; part && *part; part++) {
            put_char(out, ',');
            put_command(out, *part);
        }
    }
    put_text(out, "\n]\n");
}
