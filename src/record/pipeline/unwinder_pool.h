/* Unwinds samples on several threads, ahead of the refiner, which unwinds whatever they leave.
 * Each thread follows the address spaces for itself, with binaries and rules of its own, so none
 * waits for another where a process maps a file. */
#pragma once

#include "perfdata/metadata.h"
#include "perfdata/order.h"
#include "record/process/mapped_files.h"

struct unwinders_options {
    const struct metadata *live, *stored;
    struct held_files *held;
    bool keeps_ended_threads;
};

struct unwinders *unwinders_new(const struct unwinders_options *options, size_t count);
/* Takes all records, in time order. May point a sample's entry at one with a callchain in place of
 * its stack bytes, which lasts until the next call. */
void unwinders_run(struct unwinders *unwinders, held_vec *records);
void unwinders_free(struct unwinders *unwinders);
