/* Where one build of V8 keeps what a profiler needs. Offsets are from the start of an object. */
#pragma once

#include "runtimes/runtime.h"

#define V8_BYTECODE_COUNT 256
#define V8_OPERAND_SCALES 3

/* Each is an `int`, as V8 exports it. */
struct v8_layout {
    struct {
        int shared, script, scope_info, debug_info, code, instructions, bytecode, interpreter_data;
        int first_context, last_context;
    } type;
    struct {
        int shared;
    } function;
    struct {
        int flags; /* its other fields keep their distance from this one */
    } shared;
    struct {
        int first_variable; /* as an index */
    } scope_info;
    struct {
        int data, positions;
        int array_register, offset_register; /* of the interpreter */
    } bytecode;
    struct {
        int header_size; /* of its InstructionStream */
        int data, positions, start, flags, size;
        int baseline_kind;
    } code;
    struct {
        int literals, inlinings; /* as indexes */
    } deoptimization;
    /* The low bits that a table of positions has in each step. With none, it uses the sign. */
    int position_flag_bits;
    bool reads_safepoints; /* as safepoints.h does */

    uint8_t bytecode_sizes[V8_OPERAND_SCALES][V8_BYTECODE_COUNT]; /* zeros, if it is stripped */
    struct code_range text;                                       /* all of the binary's code */
};

/* As in struct runtime. The details are a layout. */
bool v8_detect(const struct elf_file *file, const char *path, struct interpreter_binary *binary);
