#include "host/kernel_aliases.h"

#include "base/io.h"
#include "host/bpf.h"
#include "host/kernel_types.h"

/* What differs from one kernel to the next. */
struct layout {
    uint32_t iterator_id;
    int16_t address, type, name, module, is_shown; /* in its struct kallsym_iter */
};

/* The one value of a map. Between two calls of the program, it holds the last symbol's address. */
struct line {
    uint64_t address, type, name;
    char format[16];
};

static bool find_layout(struct layout *layout)
{
    struct kernel_types types;
    if (!kernel_types_open(&types))
        return false;
    layout->iterator_id = kernel_types_function(&types, "bpf_iter_ksym");
    struct cursor members = kernel_types_members(&types, "kallsym_iter");
    bool is_known = layout->iterator_id &&
                    kernel_types_offset(&types, members, "value", &layout->address) &&
                    kernel_types_offset(&types, members, "type", &layout->type) &&
                    kernel_types_offset(&types, members, "name", &layout->name) &&
                    kernel_types_offset(&types, members, "module_name", &layout->module) &&
                    kernel_types_offset(&types, members, "show_value", &layout->is_shown);
    kernel_types_close(&types);
    return is_known;
}

/* The program gets two pointers: to a pointer to its output, and to the symbol. */
static int load_program(const struct layout *layout, int line)
{
    enum { VALUE, OUTPUT, FORMAT, FORMAT_SIZE, LINE, ARGUMENTS_SIZE, SYMBOL, LAST_ADDRESS };
    const struct bpf_insn program[] = {
        LOAD(BPF_DW, SYMBOL, OUTPUT, sizeof(uint64_t)),
        RETURN_UNLESS(SYMBOL, BPF_JNE, 0),
        LOAD(BPF_B, VALUE, SYMBOL, layout->is_shown),
        RETURN_UNLESS(VALUE, BPF_JNE, 0),
        POINT_INTO(LINE, line, 0),
        LOAD(BPF_DW, LAST_ADDRESS, LINE, offsetof(struct line, address)),
        LOAD(BPF_DW, VALUE, SYMBOL, layout->address),
        STORE(LINE, offsetof(struct line, address), VALUE),

        /* Both skip to the printing. A landmark starts with just one underscore. */
        SKIP_IF_SAME(VALUE, LAST_ADDRESS, 10),
        LOAD(BPF_B, VALUE, SYMBOL, layout->module),
        SKIP_IF(VALUE, BPF_JNE, 0, 8),
        LOAD(BPF_B, VALUE, SYMBOL, layout->name),
        RETURN_UNLESS(VALUE, BPF_JEQ, '_'),
        LOAD(BPF_B, VALUE, SYMBOL, (int16_t)(layout->name + 1)),
        RETURN_UNLESS(VALUE, BPF_JNE, '_'),

        LOAD(BPF_B, VALUE, SYMBOL, layout->type),
        STORE(LINE, offsetof(struct line, type), VALUE),
        ADD(SYMBOL, layout->name),
        STORE(LINE, offsetof(struct line, name), SYMBOL),
        LOAD(BPF_DW, OUTPUT, OUTPUT, 0),
        LOAD(BPF_DW, OUTPUT, OUTPUT, 0),
        POINT_INTO(FORMAT, line, offsetof(struct line, format)),
        SET(FORMAT_SIZE, sizeof(struct line) - offsetof(struct line, format)),
        SET(ARGUMENTS_SIZE, offsetof(struct line, format)),
        CALL(seq_printf),
        RETURN_0,
    };
    union bpf_attr attr;
    bpf_cleared(&attr)->prog_type = BPF_PROG_TYPE_TRACING;
    attr.expected_attach_type = BPF_TRACE_ITER;
    attr.attach_btf_id = layout->iterator_id;
    return bpf_load(&attr, program, COUNT_OF(program));
}

static int start_iterating(int program)
{
    union bpf_attr attr;
    bpf_cleared(&attr)->link_create.prog_fd = (uint32_t)program;
    attr.link_create.attach_type = BPF_TRACE_ITER;
    int link = bpf_call(BPF_LINK_CREATE, &attr);
    bpf_cleared(&attr)->iter_create.link_fd = (uint32_t)link;
    int lines = link < 0 ? -1 : bpf_call(BPF_ITER_CREATE, &attr);
    close_fd(&link);
    return lines;
}

int kernel_aliases_open(void)
{
    struct layout layout;
    int line = bpf_value_open(&(struct line){.format = "%llx %c %s\n"}, sizeof(struct line), false);
    int program = line >= 0 && sizeof(long) == sizeof(uint64_t) && find_layout(&layout)
                      ? load_program(&layout, line)
                      : -1;
    int lines = program < 0 ? -1 : start_iterating(program);
    close_fd(&program);
    close_fd(&line);
    return lines;
}
