#include "sources/heap/shim/seccomp.h"
#include "unit.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATEMENT(code, k) ((struct sock_filter)BPF_STMT(code, k))
#define RANDOM_STEPS 24
#define REFUSE (SECCOMP_RET_ERRNO | EPERM)
#define CALLS 16

static struct sock_filter random_step(uint64_t *seed, unsigned steps_left)
{
    static const uint16_t operations[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND,
                                          BPF_OR,  BPF_XOR, BPF_LSH, BPF_RSH};
    static const uint16_t conditions[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    static const uint16_t on_first_word[] = {BPF_ST, BPF_STX, BPF_LD | BPF_MEM, BPF_LDX | BPF_MEM};
    static const uint16_t others[] = {BPF_MISC | BPF_TAX, BPF_MISC | BPF_TXA, BPF_LDX | BPF_IMM,
                                      BPF_ALU | BPF_NEG,  BPF_ALU | BPF_DIV,  BPF_LD | BPF_LEN};
    uint16_t source = random_below(seed, 2) ? BPF_X : BPF_K;
    uint32_t small = 1 + random_below(seed, 31);
    uint8_t distance = random_below(seed, MIN(steps_left, 4));
    switch (random_below(seed, 8)) {
    case 0:
        return STATEMENT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, args) + small % 4 * 4);
    case 1:
        return STATEMENT(on_first_word[random_below(seed, COUNT_OF(on_first_word))], 0);
    case 2:
        return STATEMENT(others[random_below(seed, COUNT_OF(others))], small);
    case 3:
        return STATEMENT(BPF_JMP | BPF_JA, distance);
    case 4:
        return (struct sock_filter)BPF_JUMP(BPF_JMP | conditions[small % 4] | source, small,
                                            distance, distance / 2);
    default:
        return STATEMENT(BPF_ALU | operations[random_below(seed, COUNT_OF(operations))] | source,
                         small);
    }
}

/* Calculates with the arguments of getppid(), and allows it if the result is odd. */
static struct sock_fprog random_filter(uint64_t *seed, struct sock_filter *steps)
{
    struct sock_filter *step = steps;
    *step++ = STATEMENT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, nr));
    *step++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0);
    *step++ = STATEMENT(BPF_RET, SECCOMP_RET_ALLOW);
    *step++ = STATEMENT(BPF_ST, 0);
    for (unsigned left = RANDOM_STEPS; left; left--)
        *step++ = random_step(seed, left);
    *step++ = STATEMENT(BPF_ALU | BPF_AND, 1);
    *step++ = STATEMENT(BPF_ALU | BPF_MUL, SECCOMP_RET_ALLOW - REFUSE);
    *step++ = STATEMENT(BPF_ALU | BPF_ADD, REFUSE);
    *step++ = STATEMENT(BPF_RET | BPF_A, 0);
    return (struct sock_fprog){.len = step - steps, .filter = steps};
}

static bool agrees_with_kernel(const struct sock_fprog *filter, uint64_t seed)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter))
        return false;
    for (int i = 0; i < CALLS; i++) {
        struct seccomp_data call = {.nr = SYS_getppid,
                                    .args = {random_u64(&seed), random_below(&seed, 32)}};
        if (seccomp_allows(filter, &call) != (syscall(call.nr, call.args[0], call.args[1]) >= 0))
            return false;
    }
    return true;
}

static void random_filters_are_run_as_the_kernel_runs_them(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        struct sock_filter steps[2 * RANDOM_STEPS];
        struct sock_fprog filter = random_filter(&seed, steps);
        pid_t child = fork();
        if (!child)
            _exit(!agrees_with_kernel(&filter, seed));
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
}

static bool allows(struct sock_filter step)
{
    return seccomp_allows(&(struct sock_fprog){.len = 1, .filter = &step},
                          &(struct seccomp_data){0});
}

static void only_two_actions_allow_a_call(void **state)
{
    assert_true(allows(STATEMENT(BPF_RET, SECCOMP_RET_ALLOW)));
    assert_true(allows(STATEMENT(BPF_RET, SECCOMP_RET_LOG)));
    assert_false(allows(STATEMENT(BPF_RET, REFUSE)));
    assert_false(allows(STATEMENT(BPF_RET, SECCOMP_RET_KILL_PROCESS)));
    assert_false(allows(STATEMENT(BPF_RET, SECCOMP_RET_KILL_THREAD)));
    assert_false(allows(STATEMENT(BPF_RET, SECCOMP_RET_TRAP)));
    assert_false(allows(STATEMENT(BPF_RET, SECCOMP_RET_TRACE)));
    assert_false(allows(STATEMENT(BPF_RET, SECCOMP_RET_USER_NOTIF)));
}

static void invalid_filters_are_run_within_bounds(void **state)
{
    assert_false(allows(STATEMENT(BPF_LD | BPF_ABS, sizeof(struct seccomp_data) - 1)));
    assert_false(allows(STATEMENT(BPF_ST, BPF_MEMWORDS)));
    assert_false(allows(STATEMENT(BPF_ALU | BPF_DIV, 0)));
    assert_false(allows(STATEMENT(BPF_JMP | BPF_JA, UINT32_MAX)));
}

UNIT_TESTS(cmocka_unit_test(random_filters_are_run_as_the_kernel_runs_them),
           cmocka_unit_test(only_two_actions_allow_a_call),
           cmocka_unit_test(invalid_filters_are_run_within_bounds))
