/* What the subcommands that read a recording share. */
#pragma once

#include "cli/command.h"
#include "session/session.h"

/* For a command's option groups, with the offset of the struct that each fills. */
extern const struct option input_option_table[];         /* struct reader_options */
extern const struct option inputs_option_table[];        /* struct session_options */
extern const struct option symbol_option_table[];        /* struct session_options */
extern const struct option origin_filter_option_table[]; /* struct filter_options */
extern const struct option filter_option_table[];        /* struct filter_options */

/* The usual groups of a command whose settings have `struct session_options session`. */
#define READING_OPTION_GROUPS(settings)                                                        \
    {"Input", inputs_option_table, offsetof(settings, session)}, {NULL, verbose_option_table}, \
        {"Names", symbol_option_table, offsetof(settings, session)},                           \
        {"Filters", origin_filter_option_table, offsetof(settings, session.filter)},           \
    {                                                                                          \
        NULL, filter_option_table, offsetof(settings, session.filter)                          \
    }

/* As command_parse(), for a command that takes no other words. Sets the default input. */
bool parse_reading_command(struct invocation *invocation, void *settings,
                           struct reader_options *input, int *status);

/* The same, but after -i any other words are inputs too, as from -i *.data. The caller frees
 * `session` with session_options_free(). */
bool parse_merging_command(struct invocation *invocation, void *settings,
                           struct session_options *session, int *status);

/* For a command that takes words of its own: refuses any that are left, and sets the default. */
bool complete_input(struct invocation *invocation, struct reader_options *input, int *status);

void note_no_samples(const struct session *session);
/* Either may be NULL. */
bool is_same_file(const char *a, const char *b);

/* Prints to `out`. Fails only before it has printed anything. */
typedef bool session_view(struct output *out, struct session *session, const void *settings,
                          struct error *error);
typedef void reader_view(struct output *out, struct reader *reader, const void *settings);

/* These open the recording, show it at `path` or on stdout, and return the exit status. */
int show_session(const struct session_options *options, const char *path, session_view *view,
                 const void *settings);
int show_reader(const struct reader_options *options, reader_view *view, const void *settings);
