/* A place in a binary in; function names, inlined calls and lines out. Each place is looked up
 * once: in the recording's own tables first, then in the binaries of this machine. */
#pragma once

#include "base/error.h"
#include "binaries/binary.h"
#include "symbols/names.h"

/* Fails if a file that the options name cannot be used. */
struct symbols *symbols_open(struct binaries *binaries, const struct symbol_options *options,
                             struct error *error);
/* Never NULL, even for a NULL binary. The result lasts as long as `symbols`, and within it equal
 * strings are the same pointer, as are equal definitions. */
const struct names *symbols_find(struct symbols *symbols, struct binary *binary, uint64_t offset);
/* Places that will be asked for. Looked up together, they take several cores and less memory. */
void symbols_want(struct symbols *symbols, struct binary *binary, uint64_t offset);
void symbols_find_wanted(struct symbols *symbols);
/* As symbols_find(), but NULL for a place that has not been looked up. */
const struct names *symbols_peek(const struct symbols *symbols, const struct binary *binary,
                                 uint64_t offset);
/* A copy of names from elsewhere, which is then as good as a result of symbols_find(). Equal names
 * get the same copy. */
const struct names *symbols_adopt(struct symbols *symbols, const struct names *names);
/* Takes names that an input gives for a place, and treats them as the options say. */
const struct names *symbols_supply(struct symbols *symbols, const struct binary *binary,
                                   uint64_t offset, struct names names);
/* Whether names that the recording holds were left out for their size. */
bool symbols_are_past_limit(const struct symbols *symbols);
/* Says that the kernel's names will be wanted later. */
void symbols_expect_kernel(struct symbols *symbols);
struct function_extent symbols_extent(struct symbols *symbols, struct binary *binary,
                                      uint64_t offset);
/* Must come before the binaries are freed. */
void symbols_close(struct symbols *symbols);
