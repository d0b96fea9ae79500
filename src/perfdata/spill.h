/* Keeps copies of records while they wait for their turn. A stream without rounds makes all of
 * them wait, so past a limit the copies go to a temporary file. A zeroed shelf is empty. */
#pragma once

#include "perfdata/order.h"

struct shelf {
    struct shelf_block *current;
    size_t block_count;
};

/* Replaces the record's header and owner by those of a copy. */
void shelf_keep(struct shelf *shelf, struct held_record *record);
/* Ends the life of a copy. Does nothing for a record without an owner. */
void shelf_drop(struct shelf *shelf, const struct held_record *record);
/* All copies must have been dropped. */
void shelf_free(struct shelf *shelf);
