/* The address that the linker gave a frame's code, which is what a disassembler takes. */
#pragma once

#include "unwind/frame.h"

/* Without the binary, that is known only for a program at a fixed address. For any other this
 * returns false, and `address` gets the offset in its file. */
bool find_link_address(struct binaries *binaries, const struct frame *frame, uint64_t *address);
