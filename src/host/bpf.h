/* The bpf system call, and the instructions that uncork's two tiny programs are written in. */
#pragma once

#include "base/common.h"

#include <linux/bpf.h>
#include <string.h>

#define INSTRUCTION(...) ((struct bpf_insn){__VA_ARGS__})
#define SET(target, number) INSTRUCTION(BPF_ALU64 | BPF_MOV | BPF_K, target, .imm = (number))
#define ADD(target, number) INSTRUCTION(BPF_ALU64 | BPF_ADD | BPF_K, target, .imm = (number))
#define LOAD(size, target, base, at) INSTRUCTION(BPF_LDX | BPF_MEM | (size), target, base, at)
#define STORE(base, at, source) INSTRUCTION(BPF_STX | BPF_MEM | BPF_DW, base, source, at)
/* Counts as two instructions. */
#define POINT_INTO(target, map, at)                                                     \
    INSTRUCTION(BPF_LD | BPF_DW | BPF_IMM, target, BPF_PSEUDO_MAP_VALUE, .imm = (map)), \
        INSTRUCTION(.imm = (at))
#define SKIP_IF(left, relation, number, count) \
    INSTRUCTION(BPF_JMP | (relation) | BPF_K, left, .off = (count), .imm = (number))
#define SKIP_IF_SAME(left, right, count) INSTRUCTION(BPF_JMP | BPF_JEQ | BPF_X, left, right, count)
#define CALL(helper) INSTRUCTION(BPF_JMP | BPF_CALL, .imm = BPF_FUNC_##helper)
#define RETURN_0 SET(BPF_REG_0, 0), INSTRUCTION(BPF_JMP | BPF_EXIT)
/* Counts as three. */
#define RETURN_UNLESS(left, relation, number) SKIP_IF(left, relation, number, 2), RETURN_0

/* The kernel refuses an attr with anything in its unused bytes. */
static inline union bpf_attr *bpf_cleared(union bpf_attr *attr)
{
    return memset(attr, 0, sizeof *attr);
}

int bpf_call(enum bpf_cmd command, union bpf_attr *attr);
/* Fills in the rest of `attr`. Returns a descriptor, or -1. */
int bpf_load(union bpf_attr *attr, const struct bpf_insn *program, size_t count);

/* Makes a map of one value, which programs can change unless it is constant. Returns a descriptor,
 * or -1. */
int bpf_value_open(const void *first, uint32_t size, bool is_constant);
bool bpf_value_write(int map, const void *value);
bool bpf_value_read(int map, void *value);
