/* The source files of one function, each read once. The caller sets `options` and
 * `build_folder`. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <time.h>

struct source_path_options {
    const char *prefix; /* stands before each path; or NULL */
    int strip;          /* how many folders to take off the path's start first */
};

struct source_file {
    const char *name; /* as the debug information has it */
    const char *path; /* where it was found, or else first sought */
    bool is_found;
    struct timespec modified;
    byte_vec content;
    text_vec lines;
};

struct sources {
    struct source_path_options options;
    const char *build_folder; /* where the compiler ran, or NULL */
    VEC(struct source_file) files;
    struct arena arena;
};

/* Without its indentation; "" if the file or the line is not there. */
const char *sources_line(struct sources *sources, const char *name, uint32_t line);
/* The same with it, each tab as one space. */
const char *sources_indented_line(struct sources *sources, const char *name, uint32_t line);
void sources_free(struct sources *sources);
