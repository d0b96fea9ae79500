/* Finds the separate files that hold a binary's debug information. One is used only if its build
 * id matches, or for a binary without one, its checksum. The results last as long as the binary. */
#pragma once

#include "binaries/binary.h"

/* Searches once, and returns NULL if there is none. */
struct elf_file *binary_debug_file(struct binaries *binaries, struct binary *binary);

/* dwz moves what several files have in common into one more. Finds that for `file`, which is the
 * binary's own or its debug file, and fails only if one is needed and missing. */
bool binary_find_shared_debug_file(struct binaries *binaries, struct binary *binary,
                                   const struct elf_file *file);

/* The .dwp package of its split units, or NULL. */
struct elf_file *binary_find_package(struct binaries *binaries, struct binary *binary);
/* The folder that holds the binary, as this process reaches it. */
const char *binary_folder(struct binaries *binaries, struct binary *binary);
