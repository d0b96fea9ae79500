/* A recording with its meaning: each record with its thread, and each sample with its stack.
 * Every view reads through one. */
#pragma once

#include "perfdata/reader.h"
#include "session/filter.h"
#include "session/quality.h"
#include "session/tally.h"
#include "session/weights.h"
#include "symbols/symbols.h"
#include "unwind/stack.h"

/* What stands for the thread and the binary of folded text, and for its event. */
#define FOLDED_NAME "[folded]"
#define FOLDED_EVENT "samples"

struct session_options {
    struct reader_options input;
    text_vec more_paths; /* inputs to merge with the first */
    const char *symfs;
    struct symbol_options symbols;
    struct filter_options filter;
    enum weight_choice weight_choice;
    int max_stack; /* 0 for no limit */
};

/* Which of a session's inputs a record is from. */
struct origin {
    const char *name;
    const struct metadata *metadata; /* NULL for folded text; valid until the next record */
    uint32_t number;
};

/* Samples of one event and thread, with no other record between them. */
struct streak {
    const struct recorded_event *event; /* NULL if there is none */
    int32_t pid, tid;
};

struct session {
    struct session_options options;
    const char *name; /* for messages and titles */
    /* Just one of the two is set. A merge yields only samples, one input after the other. */
    struct reader *reader;
    struct merge *merge;
    struct metadata *metadata;
    struct binaries binaries;
    struct tasks tasks;
    struct stack_finder finder;
    struct symbols *symbols;
    struct filter filter;
    struct tally tally;
    struct quality quality;
    /* The view adds to `quality` in bulk, and calls session_locate() before it uses `ip`. */
    bool is_read_in_bulk;
    struct streak streak; /* only then */
    struct weights weights;
    struct regions regions; /* whole once a file is open; a pipe's grow as it is read */

    /* About the current record. */
    const struct record *record;
    struct origin origin;
    uint64_t count; /* the samples that it stands for: 1, but for folded text */
    const struct thread *thread;
    struct location ip; /* of a sample */
    bool is_chosen;     /* by thread, binary and symbol */
    struct stack stack;
    struct stack_cut cut; /* of that stack as recorded */

    /* About the current sample. */
    const struct region *region; /* its thread's innermost, or NULL */
    bool is_in_streak;           /* its event, thread and region are those of the sample before */
    uint64_t weight;
    /* A wait ended at the sample's time, and lasted for its period in nanoseconds. Its innermost
     * frame, and `ip`, is "[sleeping]" or "[preempted]". */
    enum wait_kind wait;
    /* The event to show it under: its own, except that by time waits join the running samples. */
    const struct recorded_event *event;
};

/* The session must stay where it is until closed, which it needs even after a failure. */
bool session_open(struct session *session, const struct session_options *options,
                  struct error *error);
/* Moves to the next record of the chosen events, CPUs, times and regions; NULL at the end. One that
 * is not `is_chosen` still counts in the whole that shares are taken of. */
const struct record *session_next(struct session *session);
void session_locate(struct session *session);
/* Whether `ip` passes the filters for binaries and symbols. */
bool session_chooses_code(struct session *session);
/* Call it at most once for a sample. */
const struct stack *session_stack(struct session *session);
/* Notes all that was missing. Fails if the recording was damaged. */
bool session_check(struct session *session, struct error *error);
void session_close(struct session *session);
void session_options_free(struct session_options *options);

static inline const struct names *session_names(struct session *session,
                                                const struct location *location)
{
    return symbols_find(session->symbols, location->binary, location->offset);
}
