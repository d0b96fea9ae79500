/* From an address to its place in the source, through the calls that were inlined there.
 * Each unit, and each function in it, is indexed only when an address first falls into it. */
#pragma once

#include "dwarf/section.h"
#include "elf/source_frame.h"

/* Returns NULL for a file without debug information. `shared` is what dwz has moved out of it,
 * or NULL. Both must outlive the index. */
struct source_index *source_index_open(const struct elf_file *file, const struct elf_file *shared);
/* Says where split units are, other than where they were built: in a .dwp package, or in a folder.
 * Either may be NULL, and both must outlive the index. */
void source_index_locate_splits(struct source_index *index, const struct elf_file *package,
                                const char *folder);
/* Prepares for these addresses at once, which spares keeping all of a compressed file. From then on
 * only one unit at a time is indexed, so ask for them in the order of their units. */
void source_index_expect(struct source_index *index, const u64_vec *addresses);
uint64_t source_index_unit_number(struct source_index *index, uint64_t address);
/* Appends the frames at `address`, innermost first; the last is the function that holds the code.
 * Their functions last as long as the index, and the rest as long as the unit is indexed.
 * Lines cost more than names. */
void source_index_find(struct source_index *index, uint64_t address, bool with_lines,
                       source_frame_vec *frames);
/* Whether any address so far lay in a split unit that was not found. */
bool source_index_lacks_split_unit(const struct source_index *index);
/* Where the code at `address` was compiled, or NULL. */
const char *source_index_build_folder(struct source_index *index, uint64_t address);
void source_index_close(struct source_index *index);
