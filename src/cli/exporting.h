/* What export, view and profile share. */
#pragma once

#include "cli/read_options.h"
#include "formats/formats.h"

struct export_job {
    history_printer *print;
    const char *path; /* NULL for standard output */
    struct export_options options;
    struct interner warnings; /* that have been said, and are not said again */
    bool prints_summary;      /* on standard output */
};

extern const struct option export_option_table[]; /* struct export_options */

/* Returns the exit status. */
int export_history(const struct session_options *session, struct export_job *job);
void export_job_free(struct export_job *job);
