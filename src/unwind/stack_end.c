#include "unwind/stack_end.h"

const char *stack_end_explanation(enum stack_end end)
{
    switch (end) {
    case STACK_COPY_TOO_SMALL:
        return "deeper than the copy of the stack (at most 64 KB: --call-graph dwarf,SIZE); "
               "with frame pointers, --call-graph fp goes further";
    case STACK_COPY_FAILED:
        return "the kernel could not copy part of the stack, as happens briefly in a new "
               "process or under a large new buffer";
    case STACK_NO_MAPPING:
        return "an address lay in no known code, as happens during exec";
    case STACK_NO_BINARY:
        return "a binary was missing or had changed";
    case STACK_NO_RULE:
        return "code without unwind tables; build it with -fasynchronous-unwind-tables";
    case STACK_TOO_DEEP:
        return "too many frames; for --call-graph fp, kernel.perf_event_max_stack sets the limit";
    case STACK_SWITCHED:
        return "the callers are on another stack, as under sigaltstack, and the kernel copies "
               "only one; with frame pointers, --call-graph fp crosses over";
    case STACK_NO_FRAME_POINTER:
        return "generated code without frame pointers; a JVM keeps them with "
               "-XX:+PreserveFramePointer";
    case STACK_NO_REGISTER:
        return "a frame needs a register that a look at a blocked thread does not give; as root, "
               "the scheduler gives them all";
    default:
        return "the unwind tables did not fit the stack, as can happen in hand-written assembly";
    }
}
