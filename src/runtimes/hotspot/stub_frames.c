#include "runtimes/hotspot/stub_frames.h"

#include "runtimes/hotspot/returns.h"

#define ENTER "\x55\x48\x8b\xec"
#define RETURN "\xc3"

#define STUB_FRAME_SIZE_LIMIT (8 * KIB)
#define PUSHED_WORD_LIMIT 8
/* The adapter has put the return address back within so many bytes. */
#define RETURN_IN_RAX_SIZE 16

/* The adapter into the interpreter comes last in its blob. It notes the caller's %rsp in %r13, and
 * then makes room for the arguments. Returns where it has noted that, or UINT64_MAX. */
static uint64_t find_noting_of_sp(const struct blob *adapter)
{
    static const char *const notings[] = {
        "\x58\x4c\x8b\xec",     /* pop %rax; mov %rsp,%r13 */
        "\x4c\x8d\x6c\x24\x08", /* lea 8(%rsp),%r13 */
    };
    for (size_t i = 0; i < COUNT_OF(notings); i++) {
        size_t size = strlen(notings[i]);
        const uint8_t *found = memmem(adapter->code.items, adapter->code.count, notings[i], size);
        if (found)
            return adapter->code_start + (size_t)(found - adapter->code.items) + size;
    }
    return UINT64_MAX;
}

static bool leave_adapter(struct hotspot_process *process, const struct blob *adapter,
                          const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    uint64_t pc = register_value(machine, RIP);
    uint64_t saved = register_value(machine, R13);
    uint64_t noted = find_noting_of_sp(adapter);
    struct caller caller = caller_on_top(machine);
    /* It calls the JVM to patch its caller, with its own %rsp there. */
    if (frame->is_in_call) {
        caller.pc = stack_word(machine, saved);
        caller.sp = saved + WORD;
    } else if (pc >= noted) {
        uint64_t in_rax = register_value(machine, RAX);
        if (pc - noted < RETURN_IN_RAX_SIZE && blobs_hold(&process->blobs, in_rax))
            caller.pc = in_rax;
        caller.sp = saved;
    }
    return return_to_generated(process, machine, caller);
}

/* Nothing describes the frames of most stubs. So a caller counts only if it has called this one. */
static bool leave_for_generated(struct hotspot_process *process, const struct blob *stub,
                                struct machine *machine)
{
    uint64_t start = stub->code_start;
    uint64_t size = stub->code.count;
    uint64_t sp = register_value(machine, RSP);
    uint64_t fp = register_value(machine, RBP);
    struct caller callers[PUSHED_WORD_LIMIT + 2] = {0};
    if (fp - sp < STUB_FRAME_SIZE_LIMIT) {
        callers[0] = caller_by_frame_pointer(machine);
        /* The barrier at a method's entry pushes a word before %rbp. */
        callers[1] = caller_below(machine, fp + 3 * WORD);
        callers[1].fp = callers[0].fp;
    }
    for (size_t i = 0; i < PUSHED_WORD_LIMIT; i++)
        callers[2 + i] = (struct caller){
            .pc = stack_word(machine, sp + i * WORD), .sp = sp + (i + 1) * WORD, .fp = fp};
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        if (call_target(process, callers[i].pc) - start < size)
            return return_to_generated(process, machine, callers[i]);
    return false;
}

/* The JVM calls its stubs through pointers. The operand of such a call has 1 to 6 bytes. */
static bool follows_indirect_call(const struct jvm *jvm, uint64_t pc)
{
    uint8_t code[7] = {0};
    memory_read(jvm->walk.memory, pc - sizeof code, code, sizeof code);
    for (size_t at = 0; at + 1 < sizeof code; at++) {
        unsigned mode = code[at + 1] >> 6;
        unsigned base = code[at + 1] & 7;
        size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
        size_t size = 2 + (mode != 3 && base == 4) + displacement;
        if (code[at] == 0xff && (code[at + 1] & 0x38) == 0x10 && at + size == sizeof code)
            return true;
    }
    return false;
}

static bool leave_for_native(struct hotspot_process *process, struct machine *machine)
{
    struct caller caller = caller_on_top(machine);
    if (register_value(machine, RBP) == register_value(machine, RSP) || caller.pc == caller.fp)
        caller = caller_below(machine, caller.sp + WORD);
    return follows_indirect_call(&process->jvm, caller.pc) &&
           return_to_native(process, machine, caller);
}

/* It keeps %rbp, but for its first two instructions and its last. */
static bool leave_upcall(struct hotspot_process *process, const struct blob *stub,
                         const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    uint64_t pc = register_value(machine, RIP);
    add_label(process, frame, stub->name.text);
    if (!frame->is_in_call &&
        (BLOB_HAS(stub, pc, ENTER) || BLOB_HAS(stub, pc - 1, ENTER) || BLOB_HAS(stub, pc, RETURN)))
        return leave_for_native(process, machine);
    return return_to_native(process, machine, caller_by_frame_pointer(machine));
}

static bool leave_for_java(struct hotspot_process *process, const struct blob *stub,
                           const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    uint64_t sp = register_value(machine, RSP);
    if (stub->kind == BLOB_DISPATCH)
        return return_to_generated(process, machine, caller_on_top(machine));
    if (stub->kind == BLOB_ADAPTER)
        return leave_adapter(process, stub, frame);
    if (frame->is_in_call && stub->frame_size)
        return return_to_generated(process, machine, caller_below(machine, sp + stub->frame_size));
    return leave_for_generated(process, stub, machine);
}

bool leave_stub(struct hotspot_process *process, const struct blob *stub,
                const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    if (stub->kind == BLOB_UPCALL)
        return leave_upcall(process, stub, frame);
    struct blob_name name = stub->name;
    bool is_routine = stub->kind == BLOB_STUB;
    if (leave_for_java(process, stub, frame))
        return true;
    add_label(process, frame, name.text);
    return is_routine && !frame->is_in_call && leave_for_native(process, machine);
}
