/* Runs the part of classic BPF that seccomp accepts. Its jumps only go forward. */
#include "sources/heap/shim/seccomp.h"

#include <string.h>

struct machine {
    uint32_t a, x, memory[BPF_MEMWORDS];
};

static uint32_t load(const struct machine *machine, struct sock_filter step,
                     const struct seccomp_data *call)
{
    uint32_t word = 0;
    switch (BPF_MODE(step.code)) {
    case BPF_IMM:
        return step.k;
    case BPF_MEM:
        return machine->memory[step.k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof *call;
    default:
        if (step.k <= sizeof *call - sizeof word)
            memcpy(&word, (const char *)call + step.k, sizeof word);
        return word;
    }
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t operand)
{
    switch (operation) {
    case BPF_ADD:
        return a + operand;
    case BPF_SUB:
        return a - operand;
    case BPF_MUL:
        return a * operand;
    case BPF_DIV:
        return a / operand;
    case BPF_AND:
        return a & operand;
    case BPF_OR:
        return a | operand;
    case BPF_XOR:
        return a ^ operand;
    case BPF_LSH:
        return a << operand % 32;
    case BPF_RSH:
        return a >> operand % 32;
    default:
        return -a;
    }
}

static uint32_t jump(struct sock_filter step, uint32_t a, uint32_t operand)
{
    switch (BPF_OP(step.code)) {
    case BPF_JEQ:
        return a == operand ? step.jt : step.jf;
    case BPF_JGT:
        return a > operand ? step.jt : step.jf;
    case BPF_JGE:
        return a >= operand ? step.jt : step.jf;
    case BPF_JSET:
        return a & operand ? step.jt : step.jf;
    default:
        return step.k;
    }
}

static uint32_t verdict(const struct sock_fprog *filter, const struct seccomp_data *call)
{
    struct machine machine = {0};
    for (uint64_t at = 0; at < filter->len; at++) {
        struct sock_filter step = filter->filter[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;
        switch (BPF_CLASS(step.code)) {
        case BPF_LD:
            machine.a = load(&machine, step, call);
            break;
        case BPF_LDX:
            machine.x = load(&machine, step, call);
            break;
        case BPF_ST:
        case BPF_STX:
            machine.memory[step.k % BPF_MEMWORDS] = step.code == BPF_ST ? machine.a : machine.x;
            break;
        case BPF_ALU:
            if (BPF_OP(step.code) == BPF_DIV && !operand)
                return SECCOMP_RET_KILL_THREAD;
            machine.a = calculate(BPF_OP(step.code), machine.a, operand);
            break;
        case BPF_JMP:
            at += jump(step, machine.a, operand);
            break;
        case BPF_MISC:
            machine.a = machine.x = BPF_MISCOP(step.code) == BPF_TAX ? machine.a : machine.x;
            break;
        default:
            return BPF_RVAL(step.code) == BPF_A ? machine.a : step.k;
        }
    }
    return SECCOMP_RET_KILL_THREAD;
}

bool seccomp_allows(const struct sock_fprog *filter, const struct seccomp_data *call)
{
    uint32_t action = verdict(filter, call) & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}
