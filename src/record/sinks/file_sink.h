/* The usual end of a recording: one file, or a pipe. */
#pragma once

#include "perfdata/destination.h"
#include "perfdata/writer.h"
#include "record/pipeline/sink.h"

struct file_options {
    const char *path;
    enum if_exists if_exists;
    int compression_level;
    bool is_read_live; /* gets a round at each flush, so that its reader sees time pass */
};

struct file_sink {
    struct sink sink;
    struct file_options options;
    const struct notes *notes;
    struct destination destination;
    struct writer *writer;
    struct metadata *stored;
    uint64_t earlier_samples; /* those that were appended to */
};

struct file_sink file_sink_of(struct file_options options, const struct notes *notes);
/* Call it last of all, once the command has ended and can no longer remove the file. */
bool file_sink_conclude(struct file_sink *file, struct error *error);
