/* The program's end of the channel. */
#pragma once

#include "sources/heap/shim/protocol.h"
#include "sources/heap/shim/shim.h"

/* Maps the channel on the first call. NULL if there is none, or uncork has closed it. */
struct heap_shared *writer_channel(void);

/* These wait for room while uncork is making some, and return whether the entry was written. */
bool write_entry(enum heap_entry_kind kind, uint64_t id);
/* Fills in the registers, and adds the stack if that kind has one. */
bool write_call(enum heap_entry_kind kind, uint64_t id, struct heap_call *call);
