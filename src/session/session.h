/* A source's samples as one view wants them: filtered, clipped to the chosen times, and weighed.
 * Every view reads through a session. */
#pragma once

#include "session/blame.h"
#include "session/coverage.h"
#include "session/filter.h"
#include "session/heap.h"
#include "session/quality.h"
#include "session/source.h"
#include "session/weights.h"

struct session_options {
    struct source_options source;
    text_vec more_paths; /* inputs to merge with the first */
    struct filter_options filter;
    struct weight_choice weight;
    bool keeps_freed; /* the heap's samples that count for nothing under that weight */
    int max_stack;    /* 0 for no limit */
    /* These leave out samples by where they were taken, as if they had not been. */
    bool hides_kernel, hides_user;
    bool hides_unresolved; /* also callers without a name */
};

struct session {
    struct session_options options;
    struct sample_source *source;
    struct filter filter;
    struct weights weights;
    const struct coverage *coverage; /* optional: all that it lacks is left out */
    struct quality quality;          /* views add the samples that they show */
    bool has_heap;
    struct heap heap; /* of the latest input with one */
    struct cause_labels causes;
    struct blame_ledger ledger;
    /* Under --weight blame, a sample is given once for each thing that it kept others waiting for.
     */
    struct resolved_sample blamed;
    blame_vec blames; /* those that are left; the last is that of the latest sample */
    /* What is left of a span that goes on past one of the chosen times, if it has an origin. */
    struct resolved_sample rest;
};

/* The session must stay where it is until closed, which it needs even after a failure. */
bool session_open(struct session *session, const struct session_options *options,
                  struct error *error);
/* The same over a source that is open already, which it takes over. */
bool session_open_source(struct session *session, struct sample_source *source,
                         const struct session_options *options, struct error *error);
/* Call it before reading, for sample_program(). */
void session_follow_processes(struct session *session);
/* Fails unless every input tells how many threads were running. */
bool session_check_parallelism(const struct session *session, struct error *error);
/* Gives the next sample of the chosen events, CPUs, times and regions. */
bool session_next(struct session *session, struct resolved_sample *sample);
/* The same, but only those that have a record. */
bool session_next_recorded(struct session *session, struct resolved_sample *sample);
/* Whether the latest sample also passes the filters for threads, binaries and symbols. One that
 * does not is hidden, but percentages are still of all samples. */
bool session_shows(struct session *session, const struct resolved_sample *sample);
/* Where the latest sample was taken. */
struct frame session_leaf(struct session *session, const struct resolved_sample *sample);
/* The latest sample's stack, as far as --max-stack keeps it, and how it was truncated before that.
 * Call it at most once for a sample. */
const struct stack *session_stack(struct session *session, const struct resolved_sample *sample,
                                  struct truncation *truncation);
/* For the latest sample: its details if it is a wait, and the waiting that it has caused. */
struct wait_details session_wait_details(const struct resolved_sample *sample);
void session_find_blames(struct session *session, const struct resolved_sample *sample,
                         blame_vec *blames);
/* Notes all that was missing. Fails if an input was damaged. */
bool session_check(struct session *session, struct error *error);
void session_close(struct session *session);
void session_options_free(struct session_options *options);

static inline struct weight session_weigh(struct session *session,
                                          const struct resolved_sample *sample)
{
    enum value_index value = weights_of(&session->weights, sample->event->index)->value;
    return (struct weight){.samples = sample->values[VALUE_SAMPLES],
                           .value = sample->values[value]};
}

/* What the sample adds to the variance of a sum, if it is of the heap; otherwise 0. */
static inline double session_variance(struct session *session, const struct resolved_sample *sample)
{
    return session->has_heap && sample->record && event_is_heap(sample->event)
               ? heap_variance(sample, session_weigh(session, sample).value)
               : 0;
}

static inline struct value_type session_value_type(struct session *session, uint32_t event)
{
    return weights_of(&session->weights, event)->type;
}

static inline bool session_weighs_latency(const struct session *session)
{
    return session->options.weight.is_given && session->options.weight.value == VALUE_LATENCY;
}

static inline bool session_is_merge(const struct session *session)
{
    return session->source->origins.count > 1;
}
