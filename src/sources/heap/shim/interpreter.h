/* Lets uncork read the frames of an interpreter at a sample; see sources/heap/responders.h. */
#pragma once

#include "sources/heap/shim/protocol.h"

/* Whether uncork has found one in this process, or in the one that it was forked from. */
bool has_interpreter(struct heap_shared *channel, int32_t pid);
/* For the holder of that ring. Returns false if uncork did not answer in time. */
bool wait_to_be_read(struct heap_ring *ring, const struct heap_entry *entry);
