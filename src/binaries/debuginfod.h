/* Fetches files by build id from the servers in DEBUGINFOD_URLS, through libdebuginfod, which is
 * loaded only then. A zeroed one is ready. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

struct debuginfod {
    struct debuginfod_library *library;
    bool was_tried, has_given_up;
};

enum debuginfod_kind { DEBUGINFOD_DEBUG_FILE, DEBUGINFOD_BINARY };

bool debuginfod_is_wanted(void);
/* Returns the path of a cached copy, to be freed, or NULL. `name` is for the notes. After a server
 * has once stayed silent for too long, none is asked again. */
char *debuginfod_fetch(struct debuginfod *debuginfod, enum debuginfod_kind kind,
                       const struct build_id *id, const char *name, const struct notes *notes);
void debuginfod_close(struct debuginfod *debuginfod);
