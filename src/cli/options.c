#include "cli/options.h"

#include "base/text.h"

#include <stdio.h>

struct parser {
    const struct option_syntax *syntax;
    char **next;
    char *settings;
    struct error *error;
};

struct match {
    const struct option *option;
    size_t offset; /* of its field, within the settings */
    bool negated;
};

bool option_can_be_negated(const struct option *option)
{
    return option->parse == parse_flag_option || option->parse == parse_flag_off_option;
}

bool option_takes_next(const struct option *option, const char *word)
{
    return option->value == VALUE_REQUIRED || (option->value == VALUE_IF_PRESENT && word[0] != '-');
}

static bool is_perf_only(const struct option_syntax *syntax, const char *spelling)
{
    char word[80];
    snprintf(word, sizeof word, " %.64s ", spelling);
    return syntax->perf_only && strstr(syntax->perf_only, word);
}

static bool reject(const struct parser *parser, const char *spelling)
{
    if (is_perf_only(parser->syntax, spelling))
        return fail(parser->error, "uncork does not have perf's option %s", spelling);

    struct suggestion suggestion = {.typed = spelling + 2};
    for_each_option (group, option, parser->syntax)
        if (option->name && spelling[1] == '-')
            suggestion_offer(&suggestion, option->name);
    error_set(parser->error, 0, "unknown option %s", spelling);
    if (suggestion.best)
        error_append(parser->error, "; did you mean --%s?", suggestion.best);
    return false;
}

static bool apply(struct parser *parser, struct match match, const char *spelling, const char *text)
{
    enum option_value value = match.option->value;
    const char *following = *parser->next;
    if (value == VALUE_NONE && text)
        return fail(parser->error, "%s takes no value", spelling);
    if (value == VALUE_REQUIRED && !text && !following)
        return fail(parser->error, "%s needs a value", spelling);
    if (!text && following && option_takes_next(match.option, following))
        text = *parser->next++;

    void *field = parser->settings + match.offset;
    if (!match.option->parse(field, text, parser->error)) {
        error_prepend(parser->error, "%s: ", spelling);
        return false;
    }
    if (match.negated)
        *(bool *)field = !*(bool *)field;
    return true;
}

/* Counts the options that `typed` names, whole or by a prefix, and keeps the last of them. */
static size_t match_name(const struct option_syntax *syntax, const char *typed, bool whole,
                         struct match *match)
{
    bool (*matches)(const char *, const char *) = whole ? text_equal : starts_with;
    size_t count = 0;
    for_each_option (group, option, syntax) {
        if (!option->name)
            continue;
        bool plain = matches(option->name, typed);
        bool negated = !plain && option_can_be_negated(option) &&
                       (starts_with(option->name, "no-")
                            ? matches(option->name + 3, typed)
                            : starts_with(typed, "no-") && matches(option->name, typed + 3));
        if (!plain && !negated)
            continue;
        *match = (struct match){
            .option = option, .offset = group->offset + option->offset, .negated = negated};
        count++;
        if (whole && plain)
            return 1;
    }
    return count;
}

static size_t match_long(const struct option_syntax *syntax, const char *spelling,
                         struct match *match)
{
    size_t count = match_name(syntax, spelling + 2, true, match);
    if (!count && !is_perf_only(syntax, spelling))
        count = match_name(syntax, spelling + 2, false, match);
    return count;
}

static bool parse_long(struct parser *parser, const char *word)
{
    const char *equals = strchrnul(word, '=');
    char spelling[80];
    snprintf(spelling, sizeof spelling, "%.*s", (int)(equals - word), word);

    struct match match;
    size_t count = match_long(parser->syntax, spelling, &match);
    if (!count)
        return reject(parser, spelling);
    if (count > 1)
        return fail(parser->error, "%s could mean several options; write it out", spelling);
    return apply(parser, match, spelling, *equals ? equals + 1 : NULL);
}

static struct match match_letter(const struct option_syntax *syntax, char letter)
{
    for_each_option (group, option, syntax)
        if (option->letter == letter)
            return (struct match){
                .option = option, .offset = group->offset + option->offset, .negated = false};
    return (struct match){0};
}

char option_letter(const struct option_syntax *syntax, const struct option *wanted)
{
    for_each_option (group, option, syntax)
        if (option->letter == wanted->letter)
            return option == wanted ? option->letter : '\0';
    return '\0';
}

static bool parse_letters(struct parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        const char spelling[] = {'-', *letters, '\0'};
        struct match match = match_letter(parser->syntax, *letters);
        if (!match.option)
            return reject(parser, spelling);
        if (match.option->value != VALUE_NONE)
            return apply(parser, match, spelling, letters[1] ? letters + 1 : NULL);
        if (!apply(parser, match, spelling, NULL))
            return false;
    }
    return true;
}

enum options_result options_parse(const struct option_syntax *syntax, char **words, void *settings,
                                  struct error *error)
{
    struct parser parser = {.syntax = syntax, .next = words, .settings = settings, .error = error};
    char **kept = words;
    for (bool options_ended = false; *parser.next;) {
        char *word = *parser.next++;
        if (options_ended || word[0] != '-' || !word[1]) {
            *kept++ = word;
            options_ended |= syntax->takes_command;
        } else if (text_equal(word, "--")) {
            options_ended = true;
        } else if (text_equal(word, "--help") || text_equal(word, "-h")) {
            return OPTIONS_WANT_HELP;
        } else if (!(word[1] == '-' ? parse_long(&parser, word)
                                    : parse_letters(&parser, word + 1))) {
            return OPTIONS_WRONG;
        }
    }
    *kept = NULL;
    return OPTIONS_PARSED;
}

const struct option *option_ending(const struct option_syntax *syntax, const char *word,
                                   const char **value)
{
    struct match match = {0};
    *value = NULL;
    if (starts_with(word, "--")) {
        const char *equals = strchrnul(word, '=');
        char *spelling = xstrndup(word, (size_t)(equals - word));
        size_t count = match_long(syntax, spelling, &match);
        free(spelling);
        *value = *equals ? equals + 1 : NULL;
        return count == 1 ? match.option : NULL;
    }
    for (const char *letter = word + 1; *letter; letter++) {
        match = match_letter(syntax, *letter);
        if (!match.option || match.option->value != VALUE_NONE) {
            *value = letter[1] ? letter + 1 : NULL;
            break;
        }
    }
    return match.option;
}

#define HELP_COLUMN 30

static void print_option(const struct option *option, char letter, struct output *out)
{
    struct output usage = output_to_memory();
    if (letter)
        put_format(&usage, "-%c%s", letter, option->name ? ", " : "");
    else
        put_text(&usage, "    ");
    if (option->name)
        put_format(&usage, "--%s", option->name);
    if (option->value == VALUE_REQUIRED)
        put_format(&usage, " %s", option->placeholder);
    else if (option->value == VALUE_ATTACHED)
        put_format(&usage, "[=%s]", option->placeholder);
    else if (option->value == VALUE_IF_PRESENT)
        put_format(&usage, " [%s]", option->placeholder);

    put_format(out, "  %-*s", HELP_COLUMN - 2, output_text(&usage));
    if (usage.buffer.count > HELP_COLUMN - 4)
        put_format(out, "\n%*s", HELP_COLUMN, "");
    for (const char *next = option->help; *next; next++) {
        if (*next != CHOICE_MARK)
            put_char(out, *next);
        put_repeated(out, ' ', *next == '\n' ? HELP_COLUMN : 0);
    }
    put_char(out, '\n');
    vec_free(&usage.buffer);
}

void options_print(const struct option_syntax *syntax, struct output *out)
{
    for_each_option (group, option, syntax) {
        if (option == group->options && group->title)
            put_format(out, "\n%s:\n", group->title);
        if (option->help)
            print_option(option, option_letter(syntax, option), out);
    }
}
