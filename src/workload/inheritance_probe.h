/* Finds out what a new thread has inherited, which the kernel does not tell.
 *
 * A probe is an inherited event that only reports context switches. One is placed on a thread
 * before its real events are opened and one after. When a descendant first runs, the probes
 * that it has inherited name it: with both it has all the events, and with neither none. */
#pragma once

#include "host/host.h"

#include <sys/types.h>

enum probe_role { PROBE_BEFORE, PROBE_AFTER };

struct inherited_events {
    pid_t ancestor; /* whose events it has some of, or 0 */
    bool complete;
};

struct inheritance_probes *inheritance_probes_new(const struct host *host);
void inheritance_probes_free(struct inheritance_probes *probes); /* takes NULL */

void inheritance_probes_place(struct inheritance_probes *probes, pid_t tid, enum probe_role role);
/* Removes that thread's probes, and forgets what they said. */
void inheritance_probes_withdraw(struct inheritance_probes *probes, pid_t tid);

/* Takes in what they have said so far. Call it often. */
void inheritance_probes_listen(struct inheritance_probes *probes);
struct inherited_events inheritance_probes_ask(const struct inheritance_probes *probes, pid_t tid);
/* False once a probe could not be placed, or something that one said was lost or came too late.
 */
bool inheritance_probes_are_reliable(const struct inheritance_probes *probes);
