/* A unit's table of lines: the file and the line of each address. A zeroed one is empty. */
#pragma once

#include "dwarf/ranges.h"

struct line_row {
    uint64_t address;
    uint32_t file, line;
};

struct line_file {
    const char *folder, *name; /* either may be NULL */
};

typedef VEC(struct line_file) file_vec;

struct line_table {
    const char *build_folder; /* or NULL */
    file_vec files;
    VEC(struct line_row) rows; /* ascending within each sequence */
    range_vec sequences;       /* owned by their first row, and the number of their rows */
    struct arena paths;
};

void line_table_read(struct line_table *table, struct unit *unit);
/* Reads no rows. */
void line_table_read_files(struct line_table *table, struct unit *unit);
/* These return NULL for what the table lacks. A path is relative if the compiler's was. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);
const char *line_table_path(struct line_table *table, uint64_t file);
/* Starts at the build's folder and has no detours, so all units spell one file alike. Not after
 * line_table_path(). */
const char *line_table_full_path(const struct line_table *table, uint64_t file,
                                 struct arena *arena);
void line_table_free(struct line_table *table);
