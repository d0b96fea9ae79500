/* Finds out what a new thread has inherited, which the kernel does not tell.
 *
 * A witness is an inherited event that only reports context switches. One is placed on a thread
 * before its real events are opened and one after. When a descendant first runs, the witnesses
 * that it has inherited name it: with both it has all the events, and with neither none. */
#pragma once

#include "host/host.h"

#include <sys/types.h>

enum witness_role { WITNESS_BEFORE, WITNESS_AFTER };

struct testimony {
    pid_t ancestor; /* whose events it has some of, or 0 */
    bool complete;
};

struct witnesses *witnesses_new(const struct host *host);
void witnesses_free(struct witnesses *witnesses); /* takes NULL */

void witness_place(struct witnesses *witnesses, pid_t tid, enum witness_role role);
/* Removes that thread's witnesses, and forgets what they said. */
void witnesses_withdraw(struct witnesses *witnesses, pid_t tid);

/* Takes in what they have said so far. Call it often. */
void witnesses_listen(struct witnesses *witnesses);
struct testimony witnesses_ask(const struct witnesses *witnesses, pid_t tid);
/* False once a witness could not be placed, or something that one said was lost or came too late.
 */
bool witnesses_are_reliable(const struct witnesses *witnesses);
