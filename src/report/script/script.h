/* Each sample as text, in the format of `perf script`. */
#pragma once

#include "base/output.h"
#include "report/script/script_fields.h"
#include "session/session.h"

struct script_options {
    struct field_choice fields;
    bool hide_stacks;
    bool nanoseconds, full_paths;
    bool time_from_start, time_from_last;
    bool show_tasks, show_maps, show_switches, show_namespaces, show_cgroups, show_losses,
        show_rounds, show_kernel_symbols, show_text_pokes;
};

/* Reads the session to its end, or until the output fails. Fails if stored counts are damaged. */
bool print_script(struct output *out, struct session *session, const struct script_options *options,
                  struct error *error);
