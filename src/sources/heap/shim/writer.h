/* The program's end of the channel. */
#pragma once

#include "sources/heap/shim/protocol.h"
#include "sources/heap/shim/shim.h"

/* Maps the channel on the first call. NULL if there is none, or uncork has closed it. */
struct heap_shared *writer_channel(void);

/* Tells uncork of a new program. If that is likely an interpreter, waits until uncork has had time
 * to find it, so that even its first lines are named. */
void write_start(uint64_t flags, bool expects_interpreter);
/* Learns of the calling thread what a seccomp filter may not let it ask. */
void writer_prepare_for_sandbox(void);
/* Whether a filter forbids calls without which stacks or blocks can be missed. */
bool writer_is_hindered(void);
/* Whether each sample waits for uncork, and so costs more. */
bool writer_waits_at_samples(void);

/* These wait for room while uncork is making some, and return whether the entry was written. */
bool write_entry(enum heap_entry_kind kind, uint64_t id);
/* Fills in the registers, and adds the stack if that kind has one. */
bool write_call(enum heap_entry_kind kind, uint64_t id, struct heap_call *call);
