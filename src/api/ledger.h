/* What one handle of the library holds, so that running out of memory can be an error.
 *
 * The code below the library takes its allocations for granted. When one fails, the call jumps back
 * to ledger_run(), and leaves the handle's structures half built. They are not looked at again:
 * the ledger lists all that they held (see wrapping.h), and gives that back. A zeroed one is empty.
 */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <uncork/uncork.h>

struct resource {
    void *address; /* or NULL, for a descriptor */
    size_t number; /* the size of a mapping, or the descriptor */
    void (*release)(const struct resource *resource);
};

struct ledger {
    void *resources; /* a tree of tsearch()'s */
    bool has_failed;
    jmp_buf way_out;
};

typedef bool ledger_work(void *context, struct error *error);

/* Returns what the work does, with its error. Once memory has run out, always fails. */
bool ledger_run(struct ledger *ledger, ledger_work *work, void *context,
                struct uncork_error *error);
/* Runs `close`, unless memory has run out: then it releases what is listed. */
void ledger_close(struct ledger *ledger, ledger_work *close, void *context);

/* These act on the ledger whose work this thread is in, and do nothing outside one. */
void ledger_add(struct resource resource);
void ledger_remove(struct resource resource);
/* For what a call has just returned, and returns it. NULL with ENOMEM is running out of memory. */
void *ledger_hold(void *address, void (*release)(const struct resource *resource));
void ledger_forget(void *address);
bool ledger_is_running(void);

/* Sets the error, which may be NULL, and returns false. */
bool fail_for_memory(struct uncork_error *error);
