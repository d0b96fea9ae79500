/* The frames are those of Go's runtime/asm_amd64.s and asm_arm64.s, from 1.18 on. */
#include "unwind/go.h"

#include "base/text.h"

/* A function that has switched takes at most so much of the system stack for itself. */
#define SWITCHED_FRAME_LIMIT 80

struct go_arch {
    uint8_t g_register;
    /* Around a call of the vDSO, the stack pointer is kept in a register by this instruction. */
    uint8_t saved_sp_register;
    struct bytes saves_sp;
    uint8_t earlier_system_sp; /* where it is in cgocallback's frame on the system stack */
};

static const struct go_arch go_x86_64 = {
    .g_register = 14, .saved_sp_register = 12, .saves_sp = {(const uint8_t *)"\x49\x89\xe4", 3}};
static const struct go_arch go_arm64 = {.g_register = 28,
                                        .saved_sp_register = 20,
                                        .saves_sp = {(const uint8_t *)"\xf4\x03\x00\x91", 4},
                                        .earlier_system_sp = 16};

static const struct go_arch *go_arch_of(const struct arch *arch)
{
    return arch == &arch_x86_64 ? &go_x86_64 : arch == &arch_arm64 ? &go_arm64 : NULL;
}

uint8_t go_register(const struct arch *arch)
{
    return go_arch_of(arch) ? go_arch_of(arch)->g_register : REGISTER_LIMIT;
}

static const struct cfi_rule *frame_rule(const struct arch *arch, uint32_t size, uint8_t base,
                                         enum rule_origin origin, struct interner *kept)
{
    int32_t pushed = arch->return_address == arch->pc ? arch->word_size : 0;
    int32_t frame = (int32_t)MIN(size, INT32_MAX / 2);
    struct cfi_step step = {
        .value.offset = -(pushed ?: frame), .target = arch->return_address, .is_address = true};
    return cfi_rule_keep(&(struct cfi_rule){.cfa.offset = frame + pushed,
                                            .cfa_register = base,
                                            .return_register = arch->return_address,
                                            .origin = origin,
                                            .step_count = pushed || frame},
                         &step, kept);
}

const struct cfi_rule *plain_frame_rule(const struct arch *arch, uint32_t size,
                                        struct interner *kept)
{
    return frame_rule(arch, size, arch->sp, RULE_FROM_TABLES, kept);
}

/* C calls Go through this frame, which ends as one of C's does. Its caller may need the frame
 * pointer. */
static const struct cfi_rule *called_from_c_rule(const struct arch *arch, uint32_t size,
                                                 struct interner *kept)
{
    int32_t pushed = arch->return_address == arch->pc ? arch->word_size : 0;
    struct cfi_step steps[] = {
        {.value.offset = -arch->word_size, .target = arch->return_address, .is_address = true},
        {.value.offset = -2 * arch->word_size, .target = arch->fp, .is_address = true}};
    return cfi_rule_keep(
        &(struct cfi_rule){.cfa.offset = (int32_t)MIN(size, INT32_MAX / 2) + pushed,
                           .cfa_register = arch->sp,
                           .return_register = arch->return_address,
                           .step_count = COUNT_OF(steps)},
        steps, kept);
}

static enum rule_origin kind_of_switch(const struct go_function *function)
{
    const char *name = function->name;
    if (text_equal(name, "runtime.schedule"))
        return RULE_GO_SCHEDULER;
    /* The wrappers that the compiler makes for these have the same names, and plain frames. */
    if (!function->moves_stack)
        return RULE_FROM_TABLES;
    if (text_equal(name, "runtime.systemstack") || text_equal(name, "runtime.asmcgocall"))
        return RULE_GO_SYSTEM_STACK;
    if (text_equal(name, "runtime.morestack"))
        return RULE_GO_MORE_STACK;
    return text_equal(name, "runtime.cgocallback") ? RULE_GO_CALLBACK : RULE_ON_OTHER_STACK;
}

/* Returns NULL unless the function keeps its stack pointer in a register. */
static const struct cfi_rule *saved_sp_rule(const struct go_table *table,
                                            const struct elf_file *file, const struct arch *arch,
                                            const struct go_function *function, uint64_t address,
                                            struct interner *kept)
{
    const struct go_arch *go = go_arch_of(arch);
    struct bytes code = elf_file_bytes(file, function->start);
    size_t size = MIN(code.size, function->end - function->start);
    const uint8_t *save =
        size ? memmem(code.data, size, go->saves_sp.data, go->saves_sp.size) : NULL;
    struct go_function at_save;
    if (!save)
        return NULL;
    uint64_t saved_at = function->start + (uint64_t)(save - code.data);
    if (!go_table_function(table, saved_at, &at_save))
        return NULL;
    bool is_saved =
        address >= saved_at + go->saves_sp.size && function->frame_size == at_save.frame_size;
    return is_saved ? frame_rule(arch, function->frame_size, go->saved_sp_register,
                                 RULE_GO_SAVED_SP, kept)
                    : plain_frame_rule(arch, function->frame_size, kept);
}

const struct cfi_rule *go_rule(const struct go_table *table, const struct elf_file *file,
                               const struct arch *arch, uint64_t address, struct interner *kept)
{
    static const struct cfi_rule outermost = {.is_outermost = true};
    static const struct cfi_rule unknown_switch = {.origin = RULE_ON_OTHER_STACK};
    struct go_function function;
    if (!go_table_function(table, address, &function))
        return NULL;
    /* Go's own tracebacks stop at a signal handler too. mcall() leaves its goroutine for good. */
    if ((function.starts_stack && !text_equal(function.name, "runtime.sigtramp")) ||
        text_equal(function.name, "runtime.mcall"))
        return &outermost;
    enum rule_origin origin = kind_of_switch(&function);
    if (!go_arch_of(arch))
        return function.moves_stack ? &unknown_switch
                                    : plain_frame_rule(arch, function.frame_size, kept);
    if (origin == RULE_ON_OTHER_STACK)
        return saved_sp_rule(table, file, arch, &function, address, kept) ?: &unknown_switch;
    if (function.frame_size && text_equal(function.name, "crosscall2"))
        return called_from_c_rule(arch, function.frame_size, kept);
    return frame_rule(arch, function.frame_size, arch->sp, origin, kept);
}

static bool is_on_goroutine(const struct go_thread *thread, uint64_t sp)
{
    return sp >= thread->stack_start && sp < thread->stack_end;
}

static enum stack_end step_from(struct machine *machine, const struct cfi_rule *rule, uint64_t sp)
{
    machine->registers.values[machine->arch->sp] = sp;
    return machine_step(machine, rule) ? STACK_WHOLE : STACK_SWITCHED;
}

/* cgocallback() has a frame of one size on both stacks. Above the goroutine's lie the frames that
 * called C; the one on the system stack holds where calls started there before. */
static enum stack_end return_to_c(struct go_thread *thread, struct machine *machine,
                                  const struct cfi_rule *rule, uint64_t sp)
{
    if (is_on_goroutine(thread, sp)) {
        thread->sp = sp + (uint64_t)rule->cfa.offset;
        sp = thread->system_sp;
    }
    if (sp == thread->system_sp &&
        !machine_read(machine, sp + go_arch_of(machine->arch)->earlier_system_sp,
                      &thread->system_sp))
        return STACK_SWITCHED;
    return step_from(machine, rule, sp);
}

/* morestack() has no frame, and the goroutine is to go on in the function that called it. */
static enum stack_end return_from_more_stack(const struct go_thread *thread,
                                             struct machine *machine)
{
    const struct arch *arch = machine->arch;
    uint64_t *values = machine->registers.values;
    values[arch->return_address] = thread->link;
    values[arch->pc] = thread->pc;
    values[arch->sp] = thread->sp;
    machine->registers.known |= BIT(arch->return_address);
    return STACK_WHOLE;
}

enum stack_end go_step(struct go_walk *walk, struct machine *machine, const struct cfi_rule *rule)
{
    struct go_thread *thread = &walk->thread;
    uint64_t sp = machine->registers.values[machine->arch->sp];
    walk->is_in_scheduler |= rule->origin == RULE_GO_SCHEDULER;
    if (rule->origin == RULE_GO_SCHEDULER || rule->origin == RULE_GO_SAVED_SP)
        return step_from(machine, rule, sp);
    if (!walk->knows_thread)
        return STACK_SWITCHED;
    if (rule->origin == RULE_GO_CALLBACK)
        return return_to_c(thread, machine, rule, sp);
    if (is_on_goroutine(thread, sp))
        return step_from(machine, rule, sp);
    /* Code that is on the system stack already calls these too, further down. */
    if (thread->system_sp - sp > SWITCHED_FRAME_LIMIT || !is_on_goroutine(thread, thread->sp))
        return STACK_SWITCHED;
    return rule->origin == RULE_GO_MORE_STACK ? return_from_more_stack(thread, machine)
                                              : step_from(machine, rule, thread->sp);
}
