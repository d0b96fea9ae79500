/* Copies a recording, and adds what reading it needs from this machine: its names, the build ids
 * of its binaries, and the functions of jitdump files. */
#pragma once

#include "session/source.h"

struct inject_options {
    struct source_options source;
    const char *output; /* "-" is standard output */
    bool build_ids;     /* of the binaries that were sampled */
    bool all_build_ids;
    bool jit;
};

/* It reads the input several times, and replaces standard input with a temporary file for that. */
bool inject(const struct inject_options *options, struct error *error);
