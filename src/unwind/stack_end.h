/* Why a stack ends where it does. Recordings store these numbers, so they never change. */
#pragma once

#include "base/common.h"

enum stack_end {
    STACK_WHOLE = 0,
    STACK_COPY_TOO_SMALL = 1, /* it goes on above the bytes that were asked for */
    STACK_COPY_FAILED = 2,    /* the kernel stopped copying at a page that was not in memory */
    STACK_NO_MAPPING = 3,     /* an address belongs to no known code */
    STACK_NO_BINARY = 4,
    STACK_NO_RULE = 5,  /* the binary has no unwind information for an address */
    STACK_BAD_RULE = 6, /* a rule needs what the sample lacks, or leads nowhere */
    STACK_TOO_DEEP = 7,
    STACK_SWITCHED = 8,         /* the callers are on another stack, which was not copied */
    STACK_NO_FRAME_POINTER = 9, /* in generated code */
    STACK_NO_REGISTER = 10,     /* a look at a blocked thread lacks one that a rule needs */
    STACK_BAD_RETURN = 11,      /* a rule gave a return address that is none */
    /* Kinds of STACK_NO_RULE and STACK_NO_FRAME_POINTER that have a remedy of their own. */
    STACK_NO_RULE_IN_C = 12,
    STACK_NO_RULE_IN_RUST = 13,
    STACK_NO_RULE_IN_GO = 14,
    STACK_NO_FRAME_POINTER_IN_JVM = 15,
    STACK_UNPROVED = 16,     /* a runtime's own tables did not show the caller */
    STACK_RETURN_PROBE = 17, /* the kernel has replaced a return address */
    STACK_END_COUNT
};

/* A truncated callchain ends with this address plus the reason. The first page is never mapped. */
#define TRUNCATION_MARK_BASE 0xc00
#define TRUNCATION_MARK_LIMIT 0xd00

/* What happened, and what to do about it. */
const char *stack_end_explanation(enum stack_end end);
