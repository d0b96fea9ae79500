/* Files that each hold a stretch of a recording and stand alone, with the names and maps that their
 * samples need. They are called PATH.YYYYMMDDhhmmssNN, after the time in hundredths of a second. */
#pragma once

#include "perfdata/destination.h"
#include "perfdata/writer.h"
#include "record/sinks/process_snapshot.h"
#include "session/tally.h"
#include "symbols/embedded.h"
#include "unwind/stack.h"

struct segment_options {
    const char *path;
    enum if_exists if_exists;
    int compression_level;
    uint64_t file_limit;       /* older ones are removed; 0 for none */
    const struct notes *notes; /* hears of each file */
};

/* What all the files share. */
struct segments {
    struct segment_options options;
    struct binaries binaries; /* its sources have the recording's metadata */
    struct embedded_names names;
    VEC(char *) paths; /* oldest first */
    uint64_t last_stamp, total_size;
    bool has_opened_one;
};

void segments_free(struct segments *segments);

struct segment {
    struct segments *all;
    struct metadata metadata;
    struct destination destination; /* commit it for the file to show under PATH while it grows */
    struct writer *writer;
    struct process_snapshot processes;
    size_t carried_size; /* of the heap that it starts with */

    struct stack_finder finder;
    struct stack stack;
    VEC(struct map) seen_frames; /* by binary */
    VEC(struct frame) unnamed;
    struct tally tally;
};

/* Starts with what `before` knows, if that is not NULL. Returns NULL on failure. */
struct segment *segment_open(struct segments *segments, struct process_snapshot *before,
                             struct error *error);
void segment_add(struct segment *segment, const struct perf_event_header *header);
/* For a file that ends while the recording goes on: its heap is that of this moment. */
void segment_end_heap(struct segment *segment, uint64_t time);
bool segment_flush(struct segment *segment, struct error *error);
/* Completes the file, and gives it its final name. */
bool segment_finish(struct segment *segment, const char *reason, struct error *error);
void segment_free(struct segment *segment);
