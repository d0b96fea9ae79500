/* How a recording holds the frames of interpreted code: as addresses in a callchain, like any
 * others. Each source file is mapped where no machine has memory, and a place in it is a function's
 * number and a line. docs/format.md has the details. */
#pragma once

#include "base/common.h"

/* Bits of a mapping's protection that the kernel never sets. Another format takes other bits. */
#define PROT_INTERPRETED (UINT32_C(1) << 31) /* it is a source file */
#define PROT_INTERPRETER (UINT32_C(1) << 30) /* it is the machine code of an interpreter */

#define INTERPRETED_BASE BIT(62)
#define INTERPRETED_LINE_LIMIT BIT(24)
#define INTERPRETED_FUNCTION_LIMIT BIT(20) /* in one file */
#define INTERPRETED_FILE_SIZE (INTERPRETED_FUNCTION_LIMIT * INTERPRETED_LINE_LIMIT)
#define INTERPRETED_FILE_LIMIT (INTERPRETED_BASE / INTERPRETED_FILE_SIZE)

static inline bool is_interpreted_address(uint64_t address)
{
    return address / INTERPRETED_BASE == 1;
}
