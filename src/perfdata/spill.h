/* Keeps copies of records while they wait for their turn. A stream without rounds makes all of
 * them wait, so past a limit the copies go to a temporary file. A zeroed spill is empty. */
#pragma once

#include "perfdata/order.h"

struct spill {
    struct spill_block *current;
    size_t block_count;
};

/* Replaces the record's header and owner by those of a copy. */
void spill_keep(struct spill *spill, struct held_record *record);
/* Ends the life of a copy. Does nothing for a record without an owner. */
void spill_drop(struct spill *spill, const struct held_record *record);
/* All copies must have been dropped. */
void spill_free(struct spill *spill);
