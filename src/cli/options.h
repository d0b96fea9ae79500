/* Command-line options as tables. Parsing, help, the manual pages and completion all come from
 * them, so they cannot disagree.
 *
 * The syntax is perf's: -abc, -xVALUE, -x VALUE, --name=VALUE, --name VALUE, any unambiguous
 * prefix of a name, and --no-NAME to turn a flag off. */
#pragma once

#include "base/output.h"

/* Stores `text` in `field`, or says what is wrong with it. `text` is NULL if no value was given. */
typedef bool option_parser(void *field, const char *text, struct error *error);

enum option_value {
    VALUE_REQUIRED,
    VALUE_NONE,
    VALUE_ATTACHED,   /* optional, and only as -xVALUE or --name=VALUE */
    VALUE_IF_PRESENT, /* optional, and also the next word unless that is an option */
};

/* In an option's help, stands on both sides of each word that the option takes as a value. */
#define CHOICE_MARK '`'

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables read best */
struct option {
    char letter;             /* or 0 */
    const char *name;        /* or NULL */
    const char *placeholder; /* completion knows FILE, PATH, FOLDER, PIDS, USER and EVENTS */
    const char *help;        /* NULL keeps it out of the help */
    option_parser *parse;
    size_t offset; /* of its field, within its group's struct */
    enum option_value value;
};

/* Options that fill one struct, which lies at `offset` within a subcommand's settings. */
struct option_group {
    const char *title;
    const struct option *options; /* ends with a zeroed one */
    size_t offset;
};

option_parser parse_flag_option;      /* bool: true, or false after --no- */
option_parser parse_flag_off_option;  /* bool: the reverse */
option_parser parse_count_option;     /* int: how often it was given */
option_parser parse_text_option;      /* const char * */
option_parser parse_text_list_option; /* text_vec: one item each time it is given */
option_parser parse_int_option;       /* int, not negative */
option_parser parse_positive_option;  /* uint64_t, above 0 */
option_parser parse_size_option;      /* uint64_t, with a unit such as K or M */
option_parser parse_percent_option;   /* double, from 0 to 100 */
option_parser parse_ignored_option;

/* The rows of a table. FIELD(member) must be defined as the member's offset. */
#define OPTION(letter, name, placeholder, member, parser, help)                \
    {                                                                          \
        letter, name, placeholder, help, parser, FIELD(member), VALUE_REQUIRED \
    }
#define OPTION_WITH(value, letter, name, placeholder, member, parser, help) \
    {                                                                       \
        letter, name, placeholder, help, parser, FIELD(member), value       \
    }
#define FLAG(letter, name, member, help) \
    OPTION_WITH(VALUE_NONE, letter, name, NULL, member, parse_flag_option, help)
#define FLAG_OFF(letter, name, member, help) \
    OPTION_WITH(VALUE_NONE, letter, name, NULL, member, parse_flag_off_option, help)
/* A flag of perf's that asks for what uncork does anyway. */
#define ACCEPTED(letter, name, value)                            \
    {                                                            \
        letter, name, NULL, NULL, parse_ignored_option, 0, value \
    }

struct option_syntax {
    const struct option_group *groups; /* ends with a zeroed one */
    /* perf's options that are missing here, between spaces: " -S --snapshot --kcore ". */
    const char *perf_only;
    bool takes_command; /* options end at the first other word */
};

#define for_each_option(group, option, syntax)                                             \
    for (const struct option_group *group = (syntax)->groups; (group)->options; (group)++) \
        for (const struct option *option = (group)->options; (option)->parse; (option)++)

enum options_result { OPTIONS_PARSED, OPTIONS_WANT_HELP, OPTIONS_WRONG };

/* Parses `words`, which ends with NULL, and leaves in it only those that are no options. */
enum options_result options_parse(const struct option_syntax *syntax, char **words, void *settings,
                                  struct error *error);
/* 0 if it has none, or if an earlier group has taken that letter. */
char option_letter(const struct option_syntax *syntax, const struct option *wanted);
void options_print(const struct option_syntax *syntax, struct output *out);

bool option_can_be_negated(const struct option *option);
/* Whether an option that has no value yet takes the word after it as one. */
bool option_takes_next(const struct option *option, const char *word);
/* The last option in a word such as -ae or --event=cycles, or NULL. `value` is set to the value
 * within the word, or to NULL. */
const struct option *option_ending(const struct option_syntax *syntax, const char *word,
                                   const char **value);
