/* Commands from another program, and the answers to them. Nothing here ever blocks, whatever that
 * program does, and descriptors that uncork was given keep their flags. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <poll.h>

enum request_kind {
    REQUEST_ENABLE,
    REQUEST_DISABLE,
    REQUEST_SNAPSHOT,
    REQUEST_EVLIST,
    REQUEST_PING,
    REQUEST_STOP,
    REQUEST_UNKNOWN,
};

#define REQUEST_LIMIT 1024

struct request {
    enum request_kind kind;
    char argument[REQUEST_LIMIT]; /* an event's name, evlist's flag, or all of an unknown command */
};

enum protocol {
    PROTOCOL_TEXT,  /* perf's: lines, answered "ack\n\0" or "nak\n\0" */
    PROTOCOL_BYTES, /* 'r' and 'p', answered 'a' or 'n' */
};

struct channel {
    enum protocol protocol;
    int in, out; /* ours to close; -1 for none */
    bool at_end;
    byte_vec received, unsent;
    size_t parsed;     /* of `received` */
    bool mid_overlong; /* the rest of a refused line is still to come */
};

/* `spec` is "fd:CTL[,ACK]" or "fifo:CTL[,ACK]". Even one that failed to open must be closed. */
bool channel_open_text(struct channel *channel, const char *spec, struct error *error);
/* `out` may be -1. */
bool channel_open_bytes(struct channel *channel, int in, int out, struct error *error);
void channel_close(struct channel *channel);

/* Fills two entries to poll. If either fires, call channel_transfer() and take the requests. */
void channel_watch(const struct channel *channel, struct pollfd watched[2]);
void channel_transfer(struct channel *channel);

/* Returns false when no whole request is left. `match` says whether a name is that of an event
 * or the start of one, for a command that has come without its newline. */
enum name_match { NAME_UNKNOWN, NAME_INCOMPLETE, NAME_KNOWN };
typedef enum name_match name_matcher(void *context, const char *name);
bool channel_next(struct channel *channel, struct request *request, name_matcher *match,
                  void *context);
void channel_answer(struct channel *channel, bool done);
