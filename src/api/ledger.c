#include "api/ledger.h"

#include "api/messages.h"
#include "api/wrapping.h"

#include <errno.h>
#include <search.h>

/* A ledger does not list its own memory. */
WRAPPED(malloc);
WRAPPED(free);

static _Thread_local struct ledger *running;

void out_of_memory(void)
{
    running->has_failed = true;
    longjmp(running->way_out, 1);
}

bool fail_for_memory(struct uncork_error *error)
{
    struct error cause;
    error_set(&cause, ENOMEM, "out of memory");
    return conclude(false, &cause, error);
}

bool ledger_is_running(void)
{
    return running;
}

bool ledger_run(struct ledger *ledger, ledger_work *work, void *context, struct uncork_error *error)
{
    if (ledger->has_failed)
        return fail_for_memory(error);
    if (setjmp(ledger->way_out)) {
        running = NULL;
        return fail_for_memory(error);
    }
    struct error cause;
    running = ledger;
    bool ok = work(context, &cause);
    running = NULL;
    return conclude(ok, &cause, error);
}

static int compare(const void *left, const void *right)
{
    const struct resource *a = left;
    const struct resource *b = right;
    return a->address || b->address ? COMPARE((uintptr_t)a->address, (uintptr_t)b->address)
                                    : COMPARE(a->number, b->number);
}

void ledger_add(struct resource resource)
{
    struct ledger *ledger = running;
    if (!ledger)
        return;
    ledger_remove(resource);
    struct resource *entry = __real_malloc(sizeof *entry);
    if (entry)
        *entry = resource;
    if (entry && tsearch(entry, &ledger->resources, compare))
        return;
    __real_free(entry);
    resource.release(&resource);
    out_of_memory();
}

void ledger_remove(struct resource resource)
{
    struct ledger *ledger = running;
    struct resource **found = ledger ? tfind(&resource, &ledger->resources, compare) : NULL;
    if (!found)
        return;
    struct resource *entry = *found;
    tdelete(entry, &ledger->resources, compare);
    __real_free(entry);
}

void *ledger_hold(void *address, void (*release)(const struct resource *resource))
{
    if (address)
        ledger_add((struct resource){.address = address, .release = release});
    else if (running && errno == ENOMEM)
        out_of_memory();
    return address;
}

void ledger_forget(void *address)
{
    if (address)
        ledger_remove((struct resource){.address = address});
}

static void release_entry(void *entry)
{
    const struct resource *resource = entry;
    resource->release(resource);
    __real_free(entry);
}

void ledger_close(struct ledger *ledger, ledger_work *close, void *context)
{
    ledger_run(ledger, close, context, NULL);
    tdestroy(ledger->resources, ledger->has_failed ? release_entry : __real_free);
}
