/* Where resolved samples come from: a file, a text, a merge of those, or a running recorder.
 * Each of these has a `struct sample_source` as its first member. */
#pragma once

#include "perfdata/reader.h"
#include "session/frames.h"
#include "session/sample.h"
#include "session/tally.h"
#include "symbols/display_names.h"
#include "unwind/stack.h"

/* A stack from text is truncated at this depth, like an unwound one, since views walk it by
 * recursion. */
#define TEXT_DEPTH_LIMIT 8192

struct source_options {
    struct reader_options input;
    const char *symfs;
    struct symbol_options symbols;
};

/* Hears of the records that are no samples, in their turn. */
struct record_listener {
    void (*hear)(void *context, const struct record *record); /* or NULL */
    void *context;
};

struct sample_source {
    const struct source_methods *methods;
    const char *name; /* for messages and titles */
    struct notes notes;
    struct record_listener listener;
    VEC(const struct origin *) origins;

    /* What its samples point to. All of it lasts until the source is closed. */
    struct metadata *metadata;
    struct binaries binaries;
    struct symbols *symbols;
    struct display_names display_names; /* of the functions that views have met */
    struct tasks tasks;
    struct processes *processes; /* those of its origin, unless a merge has taken them over */
    struct regions regions;      /* whole once a file is open; a pipe's grow as it is read */
    const struct arch *arch;     /* NULL if uncork does not know its registers */

    struct tally tally;
    struct stack stack; /* the last that was asked for */
};

struct source_methods {
    /* Returns false at the end. */
    bool (*next)(struct sample_source *source, struct resolved_sample *sample);
    /* These two take the latest sample. The leaf is where it was taken, and needs no unwinding.
     * The second replaces the content of the source's `stack`. */
    struct frame (*find_leaf)(struct sample_source *source, const struct resolved_sample *sample);
    void (*find_stack)(struct sample_source *source, const struct resolved_sample *sample);
    /* Optional. As reader_want_digests(). */
    void (*want_digests)(struct sample_source *source, enum digest_kind kind);
    /* Optional. Notes all that was missing, and fails if the input was damaged. */
    bool (*check)(struct sample_source *source, struct error *error);
    /* Optional. Frees what is particular to this kind of source. */
    void (*close)(struct sample_source *source);
};

/* For the kinds of source: sets up the rest, once `methods`, `name` and `metadata` are set. The
 * source must be on the heap, and needs source_close() even after a failure. */
bool source_init(struct sample_source *source, const struct source_options *options,
                 struct error *error);
/* Takes NULL. */
void source_close(struct sample_source *source);

static inline bool source_next(struct sample_source *source, struct resolved_sample *sample)
{
    return source->methods->next(source, sample);
}

static inline struct frame source_leaf(struct sample_source *source,
                                       const struct resolved_sample *sample)
{
    return source->methods->find_leaf(source, sample);
}

static inline struct stack *source_stack(struct sample_source *source,
                                         const struct resolved_sample *sample)
{
    source->methods->find_stack(source, sample);
    return &source->stack;
}

static inline void source_want_digests(struct sample_source *source, enum digest_kind kind)
{
    if (source->methods->want_digests)
        source->methods->want_digests(source, kind);
}

static inline bool source_check(struct sample_source *source, struct error *error)
{
    return !source->methods->check || source->methods->check(source, error);
}
