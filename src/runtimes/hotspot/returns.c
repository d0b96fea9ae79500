#include "runtimes/hotspot/returns.h"

#include "runtimes/hotspot/scopes.h"

/* The interpreter's is the largest: 65,535 words of operands. */
#define FRAME_SIZE_LIMIT (512 * KIB)

#define CALL_SIZE 5
#define FAR_CALL_SIZE 13

uint64_t register_value(const struct machine *machine, unsigned number)
{
    uint64_t value;
    return machine_register(machine, number, &value) ? value : 0;
}

uint64_t stack_word(struct machine *machine, uint64_t address)
{
    uint64_t sp = register_value(machine, RSP);
    uint64_t value;
    return sp && address - sp < FRAME_SIZE_LIMIT && machine_read(machine, address, &value) ? value
                                                                                           : 0;
}

struct caller caller_on_top(struct machine *machine)
{
    uint64_t sp = register_value(machine, RSP);
    return (struct caller){
        .pc = stack_word(machine, sp), .sp = sp + WORD, .fp = register_value(machine, RBP)};
}

struct caller caller_below(struct machine *machine, uint64_t end)
{
    return (struct caller){.pc = stack_word(machine, end - WORD),
                           .sp = end,
                           .fp = stack_word(machine, end - 2 * WORD)};
}

struct caller caller_by_frame_pointer(struct machine *machine)
{
    return caller_below(machine, register_value(machine, RBP) + 2 * WORD);
}

static uint64_t target_in(const struct blob *blob, uint64_t pc)
{
    /* movabs $target,%r10; call *%r10 */
    if (BLOB_HAS(blob, pc - FAR_CALL_SIZE, "\x49\xba") && BLOB_HAS(blob, pc - 3, "\x41\xff\xd2")) {
        struct cursor target = blob_code_at(blob, pc - FAR_CALL_SIZE + 2);
        return cursor_u64(&target);
    }
    struct cursor call = blob_code_at(blob, pc - CALL_SIZE);
    return cursor_u8(&call) == 0xe8 ? pc + (uint64_t)(int32_t)cursor_u32(&call) : 0;
}

uint64_t call_target(struct hotspot_process *process, uint64_t pc)
{
    const struct blob *blob = blobs_find(&process->blobs, &process->jvm, pc);
    return blob ? target_in(blob, pc) : 0;
}

static bool follows_call(const struct blob *blob, uint64_t pc)
{
    struct cursor call = blob_code_at(blob, pc - 2);
    return (cursor_u8(&call) == 0xff && cursor_u8(&call) >> 3 == 0xd0 >> 3) || target_in(blob, pc);
}

/* The interpreter calls a method by pushing an address and jumping, and a continuation plants one.
 */
static bool is_return_address(struct hotspot_process *process, uint64_t pc)
{
    const struct blob *blob = blobs_find(&process->blobs, &process->jvm, pc);
    if (!blob)
        return false;
    if (blob->kind == BLOB_INTERPRETER || blob->kind == BLOB_CONTINUATION ||
        blob->kind == BLOB_UPCALL || pc == process->call_stub_return || follows_call(blob, pc))
        return true;
    return blob->kind == BLOB_NMETHOD &&
           (pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1] ||
            scopes_describe(&process->jvm, blob, pc));
}

static bool leave(struct machine *machine, struct caller caller)
{
    if (caller.sp - register_value(machine, RSP) > 2 * FRAME_SIZE_LIMIT)
        return false;
    machine->registers.values[RIP] = caller.pc;
    machine->registers.values[RSP] = caller.sp;
    machine->registers.values[RBP] = caller.fp;
    machine->registers.known = BIT(RIP) | BIT(RSP) | BIT(RBP);
    return true;
}

bool return_to_generated(struct hotspot_process *process, struct machine *machine,
                         struct caller caller)
{
    return is_return_address(process, caller.pc) && leave(machine, caller);
}

bool return_to_native(const struct hotspot_process *process, struct machine *machine,
                      struct caller caller)
{
    return caller.pc && !blobs_hold(&process->blobs, caller.pc) && leave(machine, caller);
}
