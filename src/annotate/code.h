/* What a function's binary has to say about it. */
#pragma once

#include "disassembly/disassemble.h"
#include "symbols/symbols.h"

/* Fills all but the syntax. The bytes last as long as the binary. */
bool code_read(struct machine_code *code, const struct binary *binary,
               const struct function_extent *extent, struct error *error);
/* Where the compiler ran, which relative source paths start from; or NULL. */
const char *code_build_folder(struct binary *binary, const struct function_extent *extent,
                              struct arena *arena);
