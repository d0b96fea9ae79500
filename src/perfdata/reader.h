/* Reads a recording of any age, shape and origin as one series of decoded records. */
#pragma once

#include "base/error.h"
#include "perfdata/digest.h"

struct reader_options {
    const char *path; /* a file, a folder, or "-" */
    bool trust_owner;
    /* Yields each record as stored. Otherwise they come in time order, with deferred callchains
     * joined to their samples, and with a sample for each counter that a sample read. */
    bool as_stored;
    struct notes notes;
    byte_vec *text; /* optional: when opening fails on what looks like text, receives all of it */
};

struct reader *reader_open(const struct reader_options *options, struct error *error);

/* Complete for a file. A pipe's holds what came before its first sample, and may grow. */
struct metadata *reader_metadata(struct reader *reader);
const char *reader_name(const struct reader *reader);

/* Call it before reading. Most records then bring their digest, and that of one soon to come. */
void reader_want_digests(struct reader *reader, enum digest_kind kind);
/* Returns NULL at the end. The record is valid until the next call. */
const struct record *reader_next(struct reader *reader);

/* Notes what the recording lacks. Fails if it was damaged or could not be read; one that was only
 * cut short or never finished is whole as far as it goes. */
bool reader_check(struct reader *reader, struct error *error);
void reader_close(struct reader *reader);
