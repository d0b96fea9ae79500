#include "runtimes/hotspot/compiled_frames.h"

#include "runtimes/hotspot/returns.h"
#include "runtimes/hotspot/scopes.h"

#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define MOVE_RSP_TO_RBP "\x48\x8b\xec"
#define JUMP "\xe9"

#define STACK_ALIGNMENT 16
#define PROLOGUE_SIZE_LIMIT 64
#define RESTORING_SIZE_LIMIT 512

/* The operand of `sub $N,%rsp` or `add $N,%rsp`, and where that ends; or zeros. */
struct adjustment {
    uint64_t amount, end;
};

enum { SUBTRACT = 0xec, ADD = 0xc4, SHORT_ADJUSTMENT = 4, LONG_ADJUSTMENT = 7 };

static struct adjustment adjustment_at(const struct blob *blob, uint64_t pc, uint8_t operation)
{
    struct cursor code = blob_code_at(blob, pc);
    uint8_t prefix = cursor_u8(&code);
    uint8_t opcode = cursor_u8(&code);
    if (prefix != 0x48 || (opcode != 0x83 && opcode != 0x81) || cursor_u8(&code) != operation)
        return (struct adjustment){0};
    return opcode == 0x83
               ? (struct adjustment){.amount = cursor_u8(&code), .end = pc + SHORT_ADJUSTMENT}
               : (struct adjustment){.amount = cursor_u32(&code), .end = pc + LONG_ADJUSTMENT};
}

/* A prologue may push %rbp and subtract the rest. An epilogue adds that, and pops %rbp. */
static bool has_only_rbp(const struct blob *nmethod, uint64_t pc)
{
    struct adjustment taking = adjustment_at(nmethod, pc, SUBTRACT);
    bool follows_push =
        BLOB_HAS(nmethod, pc - 1, PUSH_RBP) || BLOB_HAS(nmethod, pc - 4, PUSH_RBP MOVE_RSP_TO_RBP);
    return BLOB_HAS(nmethod, pc, POP_RBP) || BLOB_HAS(nmethod, pc - 1, PUSH_RBP MOVE_RSP_TO_RBP) ||
           (follows_push && taking.amount + 2 * WORD == nmethod->frame_size);
}

/* Or else it subtracts all, and then stores %rbp. */
static bool lacks_only_rbp(const struct blob *nmethod, uint64_t pc)
{
    struct adjustment taking = adjustment_at(nmethod, pc - SHORT_ADJUSTMENT, SUBTRACT);
    if (taking.end != pc)
        taking = adjustment_at(nmethod, pc - LONG_ADJUSTMENT, SUBTRACT);
    return taking.end == pc && taking.amount + WORD == nmethod->frame_size;
}

static bool is_pop(uint8_t opcode)
{
    return opcode >> 3 == 0x58 >> 3;
}

/* What lies on top of the frame during a call that no PcDesc describes, as shown by the code that
 * takes it off again: two arguments, or the registers that a collector's barrier has saved. */
static uint64_t extra_size_in_call(const struct blob *nmethod, uint64_t pc)
{
    struct cursor code = blob_code_at(nmethod, pc);
    uint8_t first = cursor_u8(&code);
    if (is_pop(first) && cursor_u8(&code) == first)
        return 2 * WORD;
    for (uint64_t at = pc; at < pc + RESTORING_SIZE_LIMIT && !BLOB_HAS(nmethod, at, JUMP); at++) {
        struct adjustment giving = adjustment_at(nmethod, at, ADD);
        if (giving.end)
            return BLOB_HAS(nmethod, giving.end, JUMP) ? giving.amount : 0;
    }
    return 0;
}

static void add_lines(struct hotspot_process *process, struct blob *nmethod, uint64_t pc,
                      const struct generated_frame *frame)
{
    if (!blob_code_at(nmethod, pc).left ||
        !scopes_add_lines(&process->methods, &process->jvm, nmethod, pc, frame))
        add_unknown(process, frame);
}

/* Without a whole frame, nothing runs that is inlined in the method. */
static void add_own_line(struct hotspot_process *process, const struct blob *nmethod, uint64_t pc,
                         const struct generated_frame *frame)
{
    const struct method *method =
        methods_get(&process->methods, &process->jvm, nmethod->identity.method);
    bool is_entering = pc < nmethod->verified_entry + PROLOGUE_SIZE_LIMIT &&
                       !scopes_precede(&process->jvm, nmethod, pc);
    if (method)
        generated_frame_add(frame,
                            is_entering ? method_line(method, 0) : method_without_line(method));
    else
        add_unknown(process, frame);
}

static bool leave_call(struct hotspot_process *process, struct blob *nmethod,
                       const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    uint64_t pc = register_value(machine, RIP);
    uint64_t sp = register_value(machine, RSP);
    /* A frame whose code has become invalid is made to return to a handler. */
    if (pc == nmethod->deopt_handlers[0] || pc == nmethod->deopt_handlers[1])
        pc = stack_word(machine, sp + nmethod->original_pc_offset);
    else if (nmethod->pc_descs.count && !scopes_describe(&process->jvm, nmethod, pc))
        sp += extra_size_in_call(nmethod, pc);
    add_lines(process, nmethod, pc, frame);
    return return_to_generated(process, machine, caller_below(machine, sp + nmethod->frame_size));
}

/* A method keeps %rsp aligned. So where that is a word off, the method has no frame, or has pushed
 * a word for a moment. */
static bool leave_interrupted(struct hotspot_process *process, struct blob *nmethod,
                              const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    uint64_t pc = register_value(machine, RIP);
    uint64_t sp = register_value(machine, RSP);
    struct caller caller = caller_on_top(machine);
    if (pc >= nmethod->stubs) /* on the way from this method to one that it calls */
        return return_to_generated(process, machine, caller);
    if (!nmethod->frame_size || (sp % STACK_ALIGNMENT && blobs_hold(&process->blobs, caller.pc))) {
        add_own_line(process, nmethod, pc, frame);
    } else if (has_only_rbp(nmethod, pc)) {
        caller = caller_below(machine, sp + 2 * WORD);
        add_own_line(process, nmethod, pc, frame);
    } else if (lacks_only_rbp(nmethod, pc)) {
        caller = caller_below(machine, sp + nmethod->frame_size);
        caller.fp = register_value(machine, RBP);
        add_own_line(process, nmethod, pc, frame);
    } else {
        caller = caller_below(machine, ALIGN_UP(sp, STACK_ALIGNMENT) + nmethod->frame_size);
        add_lines(process, nmethod, pc, frame);
    }
    return return_to_generated(process, machine, caller);
}

bool leave_nmethod(struct hotspot_process *process, struct blob *nmethod,
                   const struct generated_frame *frame)
{
    return frame->is_in_call ? leave_call(process, nmethod, frame)
                             : leave_interrupted(process, nmethod, frame);
}
