/* Features: the numbered sections in which a recording describes itself. */
#pragma once

#include "perfdata/metadata.h"

/* Keeps a copy, and takes event names, groups and build ids from the features that hold them.
 * Returns false if such a one is malformed. */
bool feature_load(struct metadata *metadata, uint64_t id, struct bytes content);
/* Takes in one entry of the build id feature; a pipe has each as a record of its own. */
bool feature_load_binary(struct metadata *metadata, uint16_t misc, struct cursor body);
/* An attr of any size and either byte order. Fields that it lacks are zero. */
struct perf_event_attr attr_load(struct bytes stored, bool swapped);

struct cursor feature_cursor(const struct metadata *metadata, enum feature id);
const char *feature_take_text(struct cursor *cursor);
/* The content of a feature that is one string; "" if it is absent. */
const char *feature_text(const struct metadata *metadata, enum feature id);

/* Stores what was packed into `content`, and frees that. */
void feature_store(struct metadata *metadata, enum feature id, byte_vec *content);
void feature_store_text(struct metadata *metadata, enum feature id, const char *text);
/* Stores the features that follow from the events and from the binaries. */
void feature_store_events(struct metadata *metadata);
void feature_store_binaries(struct metadata *metadata);

void feature_pack_text(byte_vec *out, const char *text);
void attr_pack(byte_vec *out, const struct perf_event_attr *attr);
