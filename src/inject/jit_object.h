/* Makes a shared object of a jitdump file's functions, so that any tool can name and disassemble
 * them. Its addresses are its offsets. */
#pragma once

#include "base/build_id.h"
#include "base/output.h"
#include "symbols/jit.h"

struct jit_object {
    struct build_id build_id;
    u64_vec offsets; /* of each function */
};

/* The table must list its functions, and `dump` is the file that it was read from. */
struct jit_object jit_object_write(struct output *out, const struct jit_table *table, int dump);
