/* Writes a recording that is valid after every flush, for uncork and for perf.
 *
 * Records collect in memory until the next flush. The first failed write is remembered, and
 * leaves the file as the flush before it did. */
#pragma once

#include "base/error.h"
#include "perfdata/extension.h"

struct writer_options {
    int fd; /* stays the caller's */
    const char *name;
    int compression_level; /* 0 for none */
};

/* Writes the pipe format if `metadata->is_pipe`. The metadata must have all its events and ids,
 * and outlive the writer. Features that it gains later never reach a pipe. */
struct writer *writer_open(struct metadata *metadata, const struct writer_options *options);

/* Marks the start of a run, and adds the features. */
void writer_start_run(struct writer *writer);
/* Stores those that are new among the records, where an unfinished file has them too. */
void writer_add_features(struct writer *writer);
/* Takes whole records of the kernel's types. */
void writer_add(struct writer *writer, const void *records, size_t size);
/* Takes whole records that must stay outside any compression. */
void writer_add_plain(struct writer *writer, const void *records, size_t size);
void writer_add_extension(struct writer *writer, enum extension_kind kind, struct bytes content);
/* Tells readers that no later record is older than those of the round before. */
void writer_end_round(struct writer *writer);

bool writer_flush(struct writer *writer, struct error *error);
/* Ends the run, and adds the feature sections. */
bool writer_finish(struct writer *writer, struct error *error);
void writer_free(struct writer *writer);

/* The bytes written, and those waiting for a flush. */
uint64_t writer_size(const struct writer *writer);
size_t writer_backlog(const struct writer *writer);
