/* Finds the file behind a binary. A file is used only if it can be the one that was recorded:
 * names from another build would be quietly wrong. */
#pragma once

#include "base/error.h"
#include "binaries/binary.h"

#include <inttypes.h>
#include <sys/stat.h>

/* How many binaries with one problem are named in warnings. */
#define PROBLEMS_TO_LIST 4

/* An ELF file inside another goes by that one's path and its own offset: "app.apk!0x4000". */
#define INNER_FILE_FORMAT "%s!%#" PRIx64
/* Opens the ELF file that a path stands for, given the file that holds it. */
struct elf_file *open_elf_of(const char *path, int fd);

/* A file that is overwritten keeps its inode. So for one without a build id, the recorder puts this
 * digest of its time and size into the upper half of the inode's generation. It is never 0. */
uint32_t file_stamp(const struct stat *status);

/* Searches once. Returns NULL, and sets `problem`, if there is none or it has been overwritten. */
struct elf_file *binary_file(struct binaries *binaries, struct binary *binary);

/* Opens a file if it has that build id, or if the id is empty. Frees the path, which may be NULL.
 */
struct elf_file *open_built_as(char *path, const struct build_id *id);
/* As debuginfod_fetch(), if the set may download. */
char *binaries_download(struct binaries *binaries, enum debuginfod_kind kind,
                        const struct build_id *id, const struct binary *binary);

/* From its map, or else from the recording's list. Its size is 0 if neither has it. */
struct build_id binary_build_id(const struct binaries *binaries, const struct binary *binary);
/* Whether the recording was made on the kernel build that is running now. */
bool binaries_from_this_kernel(const struct binaries *binaries);
/* Where perf's cache in ~/.debug would hold `file` for this build. The caller frees it. */
char *build_id_cache_path(const struct build_id *id, const char *file);

/* For a binary with a `missing_debug_part`. The caller frees the text. */
char *binary_describe_missing_part(const struct binary *binary);
/* Says which binaries were needed and could not be used, and what to do about it. */
void binaries_note_problems(const struct binaries *binaries, const struct notes *notes);
