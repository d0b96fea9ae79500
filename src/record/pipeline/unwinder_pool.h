/* Unwinds samples on several threads, ahead of the rewriter, which unwinds whatever they leave.
 * Each thread follows the address spaces for itself, with binaries and rules of its own, so none
 * waits for another where a process maps a file. */
#pragma once

#include "perfdata/metadata.h"
#include "perfdata/order.h"
#include "record/interpreters/interpreters.h"
#include "record/outer_stacks/outer_stacks.h"
#include "record/process/mapped_files.h"

struct unwinder_pool_options {
    const struct metadata *live, *stored;
    struct mapped_files *held;
    struct outer_stacks *outer;        /* optional */
    struct interpreters *interpreters; /* optional */
    bool keeps_ended_threads;
};

struct unwinder_pool *unwinder_pool_new(const struct unwinder_pool_options *options, size_t count);
/* Takes all records, in time order. May point a sample's entry at one with a callchain in place of
 * its stack bytes, which lasts until the next call. */
void unwinder_pool_run(struct unwinder_pool *pool, held_vec *records);
void unwinder_pool_free(struct unwinder_pool *pool);
