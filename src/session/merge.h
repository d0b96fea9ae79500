/* Makes several recordings, and folded text, look like one recording. For session.c.
 *
 * Each input is a session of its own, read after the one before. Its samples are copied into the
 * whole with their names already found, so binaries of one name are one binary there, whatever
 * their builds. */
#pragma once

#include "session/session.h"

/* `text` is the content of the only input, if that was read and is no recording; it is taken over.
 * `error` then holds the reader's complaint, which stands if it is not folded text either. */
bool merge_open(struct session *whole, byte_vec *text, struct error *error);
/* Sets all about the current record, which is always a sample. */
const struct record *merge_next(struct session *whole);
void merge_find_stack(struct session *whole);
bool merge_check(struct session *whole, struct error *error);
void merge_close(struct merge *merge);
