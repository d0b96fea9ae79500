/* The options that stat, record and trace share: which events, of what, and when. */
#pragma once

#include "cli/command.h"
#include "measure/measurement.h"
#include "measure/sampling.h"

struct event_word {
    const char *text;
    bool is_filter;
};

/* Events are parsed once all options are known, so this only keeps -e and --filter in order. */
struct event_options {
    VEC(struct event_word) words;
    bool all_user, all_kernel;
};

/* For a command's option groups, with the offset of the struct that each fills. */
extern const struct option event_option_table[];   /* struct event_options */
extern const struct option target_option_table[];  /* struct target_options */
extern const struct option control_option_table[]; /* struct control_options */

/* Appends the events of -e. If there was none, those of `defaults`, unless it is NULL, marked as
 * implicit. */
bool event_options_parse(const struct event_options *options, const char *defaults,
                         const struct host *host, struct event_list *events, struct error *error);

/* The event to sample if none is given. */
const char *usual_sampled_event(const struct invocation *invocation,
                                const struct sampling_options *sampling);

/* Appends events of uncork's own choosing. */
bool event_options_add_implicit(const struct event_options *options, const char *text,
                                const struct host *host, struct event_list *events,
                                struct error *error);

/* With the command that is left in the arguments, and with notes and announcements to stderr. */
struct measurement_options measurement_options_for(struct invocation *invocation,
                                                   struct event_list *events,
                                                   const struct target_options *target,
                                                   const struct control_options *control);

void measure_options_free(struct event_options *events, struct target_options *target,
                          struct control_options *control);
