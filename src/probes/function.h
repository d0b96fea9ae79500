/* Finds functions by name in what a process has mapped, with the instructions where they return. */
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "host/host.h"

#include <sys/types.h>

/* Places are offsets in the file. */
struct found_function {
    const char *name;   /* as it was asked for; overloads and clones share it */
    int file;           /* a descriptor of its own */
    uint64_t load_bias; /* turns a place into an address in that process */
    uint64_t entry;
    u64_vec exits;
    const char *unknown_exits; /* why `exits` cannot be relied on, or NULL */
    uint8_t return_pops;       /* the bytes that returning takes off the stack */
    bool walks_its_stack;      /* the file's code throws, or is Go */
};

/* The caller sets `host`, `pid` and `names`. */
struct function_search {
    const struct host *host;
    pid_t pid;
    const text_vec *names;
    VEC(struct found_function) found;
    struct interner searched; /* the starts of mappings */
};

/* Searches the files that have been mapped since the last call; the first with a name wins.
 * Fails for a function that cannot be followed. */
bool functions_search(struct function_search *search, struct error *error);
/* A name that has not been found, or NULL. */
const char *functions_missing(const struct function_search *search);
void function_search_free(struct function_search *search);
