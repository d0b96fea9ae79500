#include "cli/description.h"

#include "cli/commands.h"
#include "formats/json.h"

static void put_member(struct json *json, const char *key, const char *text)
{
    json_string(json, key, text ?: "");
}

static void put_option(struct json *json, const struct option *option, char letter,
                       const char *group)
{
    static const char *const values[] = {[VALUE_REQUIRED] = "required",
                                         [VALUE_NONE] = "none",
                                         [VALUE_ATTACHED] = "attached",
                                         [VALUE_IF_PRESENT] = "optional"};
    json_break(json, "    ");
    json_object(json, NULL);
    put_member(json, "group", group);
    put_member(json, "letter", (const char[]){letter, '\0'});
    put_member(json, "name", option->name);
    put_member(json, "value", values[option->value]);
    put_member(json, "placeholder", option->placeholder);
    put_member(json, "help", option->help);
    json_bool(json, "negatable", option_can_be_negated(option));
    json_end(json);
}

static void put_command(struct json *json, const struct command *command)
{
    json_break(json, "  ");
    json_object(json, NULL);
    put_member(json, "name", command->name);
    put_member(json, "summary", command->summary);
    put_member(json, "usage", command->usage);
    put_member(json, "example", command->example);
    json_array(json, "options");
    const char *title = NULL;
    for_each_option (group, option, &command->syntax) {
        title = group->title ?: title;
        put_option(json, option, option_letter(&command->syntax, option), title);
    }
    json_end(json);
    json_end(json);
}

void describe_commands(struct output *out)
{
    struct json json = json_to(out, JSON_SPACED);
    json_array(&json, NULL);
    for (const struct command *const *command = commands; *command; command++) {
        put_command(&json, *command);
        for (const struct command *const *part = (*command)->subcommands; part && *part; part++)
            put_command(&json, *part);
    }
    json_break(&json, "");
    json_end(&json);
}
