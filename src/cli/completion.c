#include "cli/completion.h"

#include "base/escape.h"
#include "base/text.h"
#include "cli/commands.h"
#include "events/catalog.h"
#include "host/tracefs.h"

#include <stdio.h>

struct completer {
    const char *word;
    const char *typed; /* the end of `word`, which is to be completed */
    const struct host *host;
    struct output *out;
};

static void begin_answer(const struct completer *completer, const char *kind)
{
    put_format(completer->out, "%s\t%.*s\n", kind, (int)(completer->typed - completer->word),
               completer->word);
}

static void offer(const struct completer *completer, const char *candidate, const char *meaning)
{
    if (!candidate || !starts_with(candidate, completer->typed))
        return;
    put_escaped(completer->out, candidate, ESCAPE_TERMINAL);
    put_char(completer->out, '\t');
    for (; meaning && *meaning; meaning++)
        if (*meaning != CHOICE_MARK)
            put_char(completer->out, *meaning == '\n' ? ' ' : *meaning);
    put_char(completer->out, '\n');
}

static void offer_commands(const struct completer *completer, const struct command *const *list)
{
    for (; list && *list; list++)
        offer(completer, command_word(*list), (*list)->summary);
}

static void offer_options(const struct completer *completer, const struct option_syntax *syntax)
{
    for_each_option (group, option, syntax) {
        char name[80];
        snprintf(name, sizeof name, "--%s", option->name ?: "");
        if (option->help && option_letter(syntax, option))
            offer(completer, (const char[]){'-', option->letter, '\0'}, option->help);
        if (option->help && option->name)
            offer(completer, name, option->help);
    }
    offer(completer, "--help", "list the options");
}

static void offer_choices(const struct completer *completer, const char *help)
{
    for (const char *start, *end = help - 1;
         (start = strchr(end + 1, CHOICE_MARK)) && (end = strchr(start + 1, CHOICE_MARK));) {
        char *choice = xstrndup(start + 1, (size_t)(end - start - 1));
        offer(completer, choice, NULL);
        free(choice);
    }
}

static void offer_events(const struct completer *completer)
{
    struct catalog catalog = {0};
    struct tracefs tracefs;
    struct error ignored;
    /* A press of Tab must not mount anything. */
    bool has_tracefs = tracefs_find(&tracefs, completer->host, &ignored);
    for (enum event_family family = 0; family < FAMILIES; family++)
        if (family != FAMILY_TRACEPOINT || has_tracefs)
            catalog_add_family(&catalog, family, completer->host, &ignored);
    vec_for_each (entry, &catalog.entries)
        offer(completer, entry->name, NULL);
    catalog_free(&catalog);
}

static const char *kind_of_value(const char *placeholder)
{
    static const char *const kinds[][2] = {
        {"FILE", "files"},     {"PATH", "files"},     {"COMMAND", "files"},
        {"FOLDER", "folders"}, {"PIDS", "processes"}, {"USER", "users"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(placeholder, kinds[i][0]))
            return kinds[i][1];
    return "words";
}

static void complete_value(struct completer *completer, const struct option *option)
{
    const char *placeholder = option->placeholder ?: "";
    const char *kind = kind_of_value(placeholder);
    const char *comma = strrchr(completer->typed, ',');
    if (comma && !text_equal(kind, "files") && !text_equal(kind, "folders"))
        completer->typed = comma + 1;
    begin_answer(completer, kind);
    if (option->help)
        offer_choices(completer, option->help);
    if (text_equal(placeholder, "EVENTS"))
        offer_events(completer);
}

static void complete_option(struct completer *completer, const struct option_syntax *syntax)
{
    const char *value;
    const struct option *option = option_ending(syntax, completer->word, &value);
    if (option && value) {
        completer->typed = value;
        complete_value(completer, option);
    } else {
        begin_answer(completer, "words");
        offer_options(completer, syntax);
    }
}

static bool is_start_of_one(const struct command *const *list, const char *typed)
{
    for (; *typed && list && *list; list++)
        if (starts_with(command_word(*list), typed))
            return true;
    return false;
}

/* Goes over the words as options_parse() does, but lets mistakes pass. */
static void complete_arguments(struct completer *completer, const struct option_syntax *syntax,
                               char *const *words, size_t at)
{
    const struct option *hungry = NULL; /* may take the next word as its value */
    bool options_ended = false;
    for (; words[at]; at++) {
        const char *word = words[at];
        bool is_last = !words[at + 1];
        bool is_value = hungry && option_takes_next(hungry, word);
        bool is_option = !is_value && !options_ended && word[0] == '-';
        if (!is_value && !is_option && syntax->takes_command) {
            put_format(completer->out, "command\t%zu\n", at);
            return;
        }
        if (is_last && is_value)
            complete_value(completer, hungry);
        else if (is_last && is_option)
            complete_option(completer, syntax);
        else if (is_last)
            begin_answer(completer, "files");

        const char *value = NULL;
        const struct option *option = is_option ? option_ending(syntax, word, &value) : NULL;
        hungry = value ? NULL : option;
        options_ended |= is_option && text_equal(word, "--");
    }
}

void complete_words(char *const *words, const struct host *host, struct output *out)
{
    size_t count = 0;
    while (words[count])
        count++;
    const char *last = count ? words[count - 1] : "";
    struct completer completer = {.word = last, .typed = last, .host = host, .out = out};
    const struct command *command = command_named(commands, words[0]);

    if (count < 2 || (count == 2 && text_equal(words[0], "help"))) {
        begin_answer(&completer, "words");
        offer_commands(&completer, commands);
        if (count < 2) {
            offer(&completer, "help", "List the commands, or the options of one");
            offer(&completer, "version", "Print the version");
        }
    } else if (!command) {
        begin_answer(&completer, "words");
    } else if (count == 2 && is_start_of_one(command->subcommands, last)) {
        begin_answer(&completer, "words");
        offer_commands(&completer, command->subcommands);
    } else {
        const struct command *part = command_named(command->subcommands, words[1]);
        complete_arguments(&completer, &(part ?: command)->syntax, words, part ? 2 : 1);
    }
}
