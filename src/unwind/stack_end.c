#include "unwind/stack_end.h"

const char *stack_end_explanation(enum stack_end end)
{
    switch (end) {
    case STACK_COPY_TOO_SMALL:
        return "deeper than the kernel's copy of the stack (at most 64 KB); uncork reads up to 4 MB "
               "of a thread's own stack, if it samples by time without --no-unwind or a SIZE in "
               "--call-graph";
    case STACK_COPY_FAILED:
        return "the kernel could not copy part of the stack, as happens briefly in a new "
               "process or under a large new buffer";
    case STACK_NO_MAPPING:
        return "an address lay in no known code, as happens during exec";
    case STACK_NO_BINARY:
        return "a binary was missing or had changed";
    case STACK_NO_RULE:
        return "code without unwind tables; install the binary's debug package, or have its "
               "compiler emit them";
    case STACK_NO_RULE_IN_C:
        return "code without unwind tables; build C and C++ with -fasynchronous-unwind-tables, "
               "and give assembly .cfi directives";
    case STACK_NO_RULE_IN_RUST:
        return "code without unwind tables; build Rust with -C force-unwind-tables=yes, and give "
               "assembly .cfi directives";
    case STACK_NO_RULE_IN_GO:
        return "a Go program whose table of functions uncork cannot read; build it with Go 1.18 "
               "or later, or without -ldflags=-s and -w";
    case STACK_BAD_RETURN:
        return "the unwind tables led to no caller, so they are wrong for that code, as happens in "
               "hand-written assembly such as an interpreter's; only its authors can mend them";
    case STACK_RETURN_PROBE:
        return "a return probe hides the callers, such as that of --region-fn on a function with a "
               "tail call; build it with -fno-optimize-sibling-calls, or choose its caller";
    case STACK_TOO_DEEP:
        return "more frames than a sample holds: 8,100, or with --call-graph fp as many as "
               "kernel.perf_event_max_stack allows";
    case STACK_SWITCHED:
        return "the callers are on another stack, as under sigaltstack or in Go's runtime, and "
               "that was not read; with frame pointers, --call-graph fp crosses over";
    case STACK_NO_FRAME_POINTER:
        return "generated code without frame pointers, which only the runtime that generates it "
               "can keep";
    case STACK_NO_FRAME_POINTER_IN_JVM:
        return "Java code without frame pointers; start the JVM with -XX:+PreserveFramePointer";
    case STACK_UNPROVED:
        return "the runtime was between two frames, or its code was gone before it was read, as "
               "happens when the process ends";
    case STACK_NO_REGISTER:
        return "a frame needs a register that a look at a blocked thread does not give; as root, "
               "the scheduler gives them all";
    default:
        return "the unwind tables did not fit the stack, as can happen in hand-written assembly";
    }
}
