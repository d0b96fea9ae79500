/* Reads all of a recording that is not its records: header, attrs and feature sections. */
#pragma once

#include "base/error.h"
#include "perfdata/metadata.h"

struct file_layout {
    struct file_section records; /* within the file; a stream has only the offset */
    bool is_cut;                 /* the file ends before it should */
    bool is_unfinished;          /* its writer never stored the size of the data */
    bool has_damaged_features;
};

/* `file` is the whole file, or the start of a stream. */
bool header_load(struct bytes file, const char *name, struct metadata *metadata,
                 struct file_layout *layout, struct error *error);

/* Takes what a pipe says in records, and a file in its header. Other types are left alone.
 * Returns false for a malformed one. */
bool header_load_record(struct metadata *metadata, const struct perf_event_header *header,
                        struct bytes payload);
/* Whether that takes in records of this type. */
bool header_has_record_type(uint32_t type);
