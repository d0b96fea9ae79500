/* The socket of --wait-on, where a program asks to be measured: it writes a pid, and once the
 * events are running it reads uncork's. */
#pragma once

#include "base/error.h"
#include "host/host.h"

#include <poll.h>
#include <sys/stat.h>

#define RENDEZVOUS_MAX_PENDING 16

struct pending_client {
    int fd;
    uint64_t deadline;
    uint8_t named[sizeof(pid_t)];
    size_t received;
};

struct rendezvous {
    const char *path;
    const struct host *host;
    const struct notes *notes;
    int listener;
    struct stat file; /* so that only our own is removed */
    struct pending_client pending[RENDEZVOUS_MAX_PENDING];
    size_t pending_count;
    int client; /* the connection that is being served, or -1 */
};

/* Replaces a stale socket, and no other file. Even one that failed to open must be closed. */
bool rendezvous_open(struct rendezvous *place, const char *path, const struct host *host,
                     const struct notes *notes, struct error *error);

/* Waits until a client names a process that it may have measured, and returns that. Returns 0 as
 * soon as `interruption` is readable. A client that was returned before is dropped. */
pid_t rendezvous_await(struct rendezvous *place, int interruption);

/* Sends uncork's pid to the client, and turns everyone else away from now on. */
void rendezvous_reply(struct rendezvous *place);
/* The end of the connection tells the client that the events have stopped. */
void rendezvous_hang_up(struct rendezvous *place);
void rendezvous_close(struct rendezvous *place);
