#include "runtimes/hotspot/interpreted_frames.h"

#include "runtimes/hotspot/returns.h"

/* In words below %rbp. */
enum slot {
    SLOT_CALLER_SP = 1, /* before the locals were added to the arguments */
    SLOT_LAST_SP = 2,   /* 0 unless it is calling a method */
    SLOT_METHOD = 3,
    SLOT_BYTECODE = 8,
    SLOT_COUNT = 9,
};

/* In bytes from a codelet's `frame_code`. */
enum { AFTER_PUSH_OF_RETURN = 1, AFTER_PUSH_OF_RBP = 2 };

#define ENDING_DISTANCE 40

/* How a method ends after `leave`, at each of the three instructions. */
static const struct ending {
    const char *code;
    uint8_t pop_size;
    uint8_t pc_register, sp_register;
} endings[] = {
    /* pop %r13; mov %rbx,%rsp */
    {.code = "\x41\x5d\x48\x8b\xe3", .pop_size = 2, .pc_register = R13, .sp_register = RBX},
    /* pop %rdi; mov %r11,%rsp, for a native method */
    {.code = "\x5f\x49\x8b\xe3", .pop_size = 1, .pc_register = RDI, .sp_register = R11},
};

static uint64_t slot(struct machine *machine, enum slot number)
{
    return stack_word(machine, register_value(machine, RBP) - number * WORD);
}

/* Returns a zeroed one if the method is not ending there. */
static struct caller caller_at_end(const struct blob *interpreter, struct machine *machine,
                                   uint64_t pc)
{
    struct caller caller = caller_on_top(machine);
    for (const struct ending *each = endings; each < endings + COUNT_OF(endings); each++) {
        size_t size = strlen(each->code);
        bool has_popped = blob_has(interpreter, pc - each->pop_size, each->code, size) ||
                          blob_has(interpreter, pc - size, each->code, size);
        if (!has_popped && !blob_has(interpreter, pc, each->code, size))
            continue;
        caller.pc = has_popped ? register_value(machine, each->pc_register) : caller.pc;
        caller.sp = register_value(machine, each->sp_register);
        return caller;
    }
    return (struct caller){0};
}

/* From 21 on, a few instructions lie between `leave` and the ending. */
static bool leave_before_end(struct hotspot_process *process, const struct blob *interpreter,
                             struct machine *machine)
{
    uint64_t pc = register_value(machine, RIP);
    struct caller caller = {0};
    for (uint64_t ahead = 1; ahead <= ENDING_DISTANCE && !caller.pc; ahead++)
        caller = caller_at_end(interpreter, machine, pc + ahead);
    return return_to_generated(process, machine, caller);
}

/* An entry gets the method in %rbx and the caller's %rsp in %r13. It keeps the return address in
 * %rax while it pushes the locals. */
static bool leave_entry(struct hotspot_process *process, const struct codelet *entry,
                        const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    uint64_t pc = register_value(machine, RIP);
    uint64_t sp = register_value(machine, RSP);
    uint64_t address = slot(machine, SLOT_METHOD);
    struct caller caller = caller_by_frame_pointer(machine);
    caller.sp = slot(machine, SLOT_CALLER_SP) ?: register_value(machine, R13);
    if (pc <= entry->frame_code + AFTER_PUSH_OF_RBP) {
        caller = pc == entry->frame_code + AFTER_PUSH_OF_RBP ? caller_below(machine, sp + 2 * WORD)
                                                             : caller_on_top(machine);
        if (!blobs_hold(&process->blobs, caller.pc))
            caller.pc = register_value(machine, RAX);
        caller.sp = register_value(machine, R13);
        address = 0;
    }
    machine->missing = 0;
    const struct method *method =
        methods_get(&process->methods, &process->jvm, address ?: register_value(machine, RBX));
    if (method)
        generated_frame_add(frame, method_line(method, 0));
    else
        add_unknown(process, frame);
    return return_to_generated(process, machine, caller);
}

/* The running method has its place in %r13, and saves that only for calls. A native one has none.
 */
static bool add_line(struct hotspot_process *process, const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    const struct method *method =
        methods_get(&process->methods, &process->jvm, slot(machine, SLOT_METHOD));
    if (!method)
        return false;
    uint64_t index = register_value(machine, R13) - method->bytecodes;
    if (index >= method->code_size || slot(machine, SLOT_LAST_SP))
        index = slot(machine, SLOT_BYTECODE) - method->bytecodes;
    if (method->code_size && index >= method->code_size)
        return false;
    generated_frame_add(frame, method_line(method, (uint32_t)index));
    return true;
}

/* A frame that is in a call is not the innermost, except just as it calls or is returned to. From
 * 22 on the slot counts words from %rbp. */
static bool is_innermost(struct machine *machine)
{
    uint64_t last = slot(machine, SLOT_LAST_SP);
    uint64_t sp = (int64_t)last < 0 ? register_value(machine, RBP) + last * WORD : last;
    return !last || sp - register_value(machine, RSP) <= WORD;
}

bool leave_interpreter(struct hotspot_process *process, const struct blob *interpreter,
                       const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    uint64_t pc = register_value(machine, RIP);
    const struct codelet *codelet =
        codelets_find(&process->codelets, &process->jvm, interpreter, pc);
    bool is_entry = codelet && codelet->is_entry;
    bool has_room =
        register_value(machine, RBP) >= register_value(machine, RSP) + SLOT_COUNT * WORD;
    struct caller caller =
        frame->is_in_call ? (struct caller){0} : caller_at_end(interpreter, machine, pc);
    if (caller.pc)
        return return_to_generated(process, machine, caller);
    if (is_entry && (pc <= codelet->frame_code + AFTER_PUSH_OF_RBP || !has_room))
        return leave_entry(process, codelet, frame);
    if (!has_room || (!frame->is_in_call && !codelet && !is_innermost(machine)))
        return !frame->is_in_call && leave_before_end(process, interpreter, machine);
    if (!add_line(process, frame))
        add_unknown(process, frame);
    caller = caller_by_frame_pointer(machine);
    caller.sp = slot(machine, SLOT_CALLER_SP);
    return return_to_generated(process, machine, caller);
}
