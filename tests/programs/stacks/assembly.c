/* Hand-written x86-64 code: main > caller > the routine that the argument names. Each routine gets
 * the flag to spin on, and a function to call. Few have unwind tables. */
#include "spin.h"

#include <alloca.h>
#include <stdlib.h>
#include <string.h>

typedef void routine(volatile sig_atomic_t *flag, void (*callee)(void));
routine frameless, pushes, aligns, calls_back, calls_helper, framed_dispatch, no_way_out,
    unusual_tables, signals_itself, finds_zero, finds_function, uses_red_zone, starts_coroutine;

char other_stack[1 << 16] __attribute__((aligned(16), used));

#define ROUTINE(name) ".globl " #name "; .type " #name ", @function; " #name ":"
#define WAIT "1: cmpl $0, (%rdi); je 1b;"

/* clang-format off */
__asm__(
    ".text;"
    ROUTINE(frameless) WAIT "ret;"
    ROUTINE(pushes)
    "push %rbp; push %rbx; sub $40, %rsp; mov $1, %ebp; movq %rsi, %xmm0; pshufd $0, %xmm0, %xmm1;"
    WAIT "add $40, %rsp; pop %rbx; pop %rbp; ret;"
    /* As x264 and ffmpeg do it. */
    ROUTINE(aligns)
    "push %rbp; mov %rsp, %rax; and $-64, %rsp; sub $192, %rsp; mov %rax, 128(%rsp);"
    "xor %eax, %eax; xor %ebp, %ebp;" WAIT "mov 128(%rsp), %rsp; pop %rbp; ret;"
    ROUTINE(calls_back) "push %rbp; xor %ebp, %ebp; call *%rsi; pop %rbp; ret;"
    ROUTINE(calls_helper) "call frameless; ret;"
    /* These two hide their way out. Only the first keeps a frame pointer. */
    ROUTINE(framed_dispatch)
    "push %rbp; mov %rsp, %rbp; sub $32, %rsp;" WAIT "lea 2f(%rip), %rax; jmp *%rax; 2: leave; ret;"
    ROUTINE(no_way_out)
    "sub $24, %rsp; lea decoy_return(%rip), %rax; mov %rax, (%rsp); mov %rax, 8(%rsp);"
    WAIT "lea 2f(%rip), %rax; jmp *%rax; 2: add $24, %rsp; ret;"
    ROUTINE(decoy) "call *%rsi; decoy_return: ret;"
    /* Installs the function as SIGILL's handler, with a way back that has no tables, as in musl. */
    ROUTINE(signals_itself)
    "lea restorer(%rip), %rax; push $0; push %rax; push $0x4000000; push %rsi; mov %rsp, %rsi;"
    "mov $4, %edi; xor %edx, %edx; mov $8, %r10d; mov $13, %eax; syscall;"
    "mov $39, %eax; syscall; mov %eax, %edi; mov $4, %esi; mov $62, %eax; syscall;"
    "add $32, %rsp; ret;"
    ROUTINE(restorer) "mov $15, %rax; syscall;"
    /* One rule covers a routine and its helper, as in LuaJIT. In the helper it is a word off. */
#define WRONG_RULE(name, push)                                                              \
    ROUTINE(name) ".cfi_startproc; sub $8, %rsp;" push "; .cfi_def_cfa_offset 16; call 1f;" \
    "add $16, %rsp; ret;" WAIT "ret; .cfi_endproc;"
    WRONG_RULE(finds_zero, "push $0")
    WRONG_RULE(finds_function, "push %rsi")
    /* As in OpenSSL's SHA-512, the old stack pointer is in the frame and just below the new one,
     * and the tables name the latter. Between them lies a pointer to no return address. */
    ROUTINE(uses_red_zone)
    ".cfi_startproc; mov %rsp, %rax; sub $1024, %rsp; and $-512, %rsp; mov %rax, 24(%rsp);"
    "lea 64(%rsp), %rdx; mov %rdx, 8(%rsp); movq $1, (%rdx); mov %rax, -8(%rsp);"
    ".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8;" WAIT "mov %rax, %rsp; ret; .cfi_endproc;"
    /* Runs the function on another stack, with 0 for its return address. */
    ROUTINE(starts_coroutine)
    "lea other_stack + 32768(%rip), %rsp; push $0; jmp coroutine;"
    /* The frame's address is r12 * 2 - -16. */
    ROUTINE(unusual_tables)
    ".cfi_startproc; push %r12; .cfi_def_cfa_offset 16; .cfi_offset %r12, -16;"
    "mov %rsp, %r12; shr %r12; .cfi_escape 0x0f, 8, 0x40, 0x7c, 0, 0x32, 0x1e, 0x16, 0x1f, 0x1c;"
    "sub $64, %rsp; call *%rsi; add $64, %rsp; pop %r12; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc;");
/* clang-format on */

KEPT void leaf(void)
{
    SPIN();
}

KEPT void coroutine(void)
{
    leaf();
    _Exit(0);
}

KEPT void caller(routine *chosen)
{
    chosen(&time_is_up, leaf);
    STAY();
}

/* Its frame is found through rbp, which a routine must so be seen to restore. */
KEPT void with_frame_pointer(routine *chosen, size_t size)
{
    __asm__ volatile("" : : "r"(alloca(size)) : "memory");
    caller(chosen);
    STAY();
}

int main(int argc, char **argv)
{
#define CASE(name)                               \
    if (argc > 1 && strcmp(argv[1], #name) == 0) \
    with_frame_pointer(name, (size_t)argc)
    start_timer();
    CASE(frameless);
    CASE(pushes);
    CASE(aligns);
    CASE(calls_back);
    CASE(calls_helper);
    CASE(framed_dispatch);
    CASE(no_way_out);
    CASE(unusual_tables);
    CASE(signals_itself);
    CASE(finds_zero);
    CASE(finds_function);
    CASE(uses_red_zone);
    CASE(starts_coroutine);
    return 0;
}
