/* Who has claimed a slot of the channel. A thread gives its ids and its times as it sees them, and
 * in a pid or time namespace the kernel's records have others. */
#pragma once

#include "host/namespaces.h"

struct slot_claim {
    struct thread_id id;
    uint32_t pid_namespace; /* the low half of its inode, or 0 if the client does not say */
};

/* The thread's ids as uncork sees them. `memory` is the channel's descriptor. For a thread that is
 * gone already, they stay those that it gave. */
struct thread_id identify_client(struct slot_claim claim, int memory);
