#include "host/kernel_lookup.h"

#include "base/io.h"
#include "host/bpf.h"

/* The one value of a map, through which the program gets its question and gives its answer. */
struct exchange {
    uint64_t address;
    char answer[KERNEL_NAME_SIZE];
};

/* snprintf(exchange.answer, sizeof exchange.answer, "%pS", exchange.address) */
static int load_program(int exchange, int format)
{
    const struct bpf_insn program[] = {
        POINT_INTO(BPF_REG_1, exchange, offsetof(struct exchange, answer)),
        SET(BPF_REG_2, KERNEL_NAME_SIZE),
        POINT_INTO(BPF_REG_3, format, 0),
        POINT_INTO(BPF_REG_4, exchange, offsetof(struct exchange, address)),
        SET(BPF_REG_5, sizeof(uint64_t)),
        CALL(snprintf),
        RETURN_0,
    };
    union bpf_attr attr;
    bpf_cleared(&attr)->prog_type = BPF_PROG_TYPE_SYSCALL;
    attr.prog_flags = BPF_F_SLEEPABLE;
    return bpf_load(&attr, program, COUNT_OF(program));
}

bool kernel_lookup_works(struct kernel_lookup *lookup)
{
    if (lookup->was_tried)
        return lookup->works;
    int format = bpf_value_open("%pS", sizeof "%pS", true);
    int exchange = bpf_value_open(&(struct exchange){0}, sizeof(struct exchange), false);
    int program = format < 0 || exchange < 0 ? -1 : load_program(exchange, format);
    close_fd(&format);
    *lookup = (struct kernel_lookup){true, program >= 0, program, exchange};
    return lookup->works;
}

bool kernel_look_up(struct kernel_lookup *lookup, uint64_t address, struct kernel_name *name)
{
    if (!kernel_lookup_works(lookup))
        return false;
    struct exchange exchange = {address};
    union bpf_attr run;
    bpf_cleared(&run)->test.prog_fd = (uint32_t)lookup->program;
    lookup->works = bpf_value_write(lookup->exchange, &exchange) &&
                    bpf_call(BPF_PROG_TEST_RUN, &run) == 0 &&
                    bpf_value_read(lookup->exchange, &exchange);

    /* "NAME+0xDISTANCE/0xSIZE [MODULE]", or just the address. */
    exchange.answer[KERNEL_NAME_SIZE - 1] = 0;
    char *rest = strrchr(exchange.answer, '+');
    if (!lookup->works || !rest)
        return false;
    *rest = 0;
    name->start = address - strtoull(rest + 1, &rest, 16);
    name->end = name->start + strtoull(rest + (*rest == '/'), NULL, 16);
    memcpy(name->text, exchange.answer, sizeof name->text);
    return true;
}

void kernel_lookup_close(struct kernel_lookup *lookup)
{
    if (lookup->was_tried) {
        close_fd(&lookup->program);
        close_fd(&lookup->exchange);
    }
}
