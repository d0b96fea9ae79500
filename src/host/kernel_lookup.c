#include "host/kernel_lookup.h"

#include "base/io.h"

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The one value of a map, through which the program gets its question and gives its answer. */
struct exchange {
    uint64_t address;
    char answer[KERNEL_NAME_SIZE];
};

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
    return (int)syscall(SYS_bpf, command, attr, sizeof *attr);
}

/* The kernel refuses an attr with anything in its unused bytes. */
static union bpf_attr *cleared(union bpf_attr *attr)
{
    return memset(attr, 0, sizeof *attr);
}

static int create_map(uint32_t value_size, uint32_t flags)
{
    union bpf_attr attr;
    cleared(&attr)->map_type = BPF_MAP_TYPE_ARRAY;
    attr.key_size = sizeof(uint32_t);
    attr.value_size = value_size;
    attr.max_entries = 1;
    attr.map_flags = flags;
    return bpf(BPF_MAP_CREATE, &attr);
}

static bool access_map(enum bpf_cmd command, int map, void *value)
{
    static const uint32_t only_key;
    union bpf_attr attr;
    cleared(&attr)->map_fd = (uint32_t)map;
    attr.key = value ? (uintptr_t)&only_key : 0;
    attr.value = (uintptr_t)value;
    return bpf(command, &attr) == 0;
}

#define SET(target, number)                                  \
    {                                                        \
        BPF_ALU64 | BPF_MOV | BPF_K, target, .imm = (number) \
    }
#define POINT_INTO(target, map, offset)                                      \
    {BPF_LD | BPF_DW | BPF_IMM, target, BPF_PSEUDO_MAP_VALUE, .imm = (map)}, \
    {                                                                        \
        .imm = (offset)                                                      \
    }

/* snprintf(exchange.answer, sizeof exchange.answer, "%pS", exchange.address) */
static int load_program(int exchange, int format)
{
    const struct bpf_insn program[] = {
        POINT_INTO(BPF_REG_1, exchange, offsetof(struct exchange, answer)),
        SET(BPF_REG_2, KERNEL_NAME_SIZE),
        POINT_INTO(BPF_REG_3, format, 0),
        POINT_INTO(BPF_REG_4, exchange, offsetof(struct exchange, address)),
        SET(BPF_REG_5, sizeof(uint64_t)),
        {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_snprintf},
        SET(BPF_REG_0, 0),
        {BPF_JMP | BPF_EXIT},
    };
    union bpf_attr attr;
    cleared(&attr)->prog_type = BPF_PROG_TYPE_SYSCALL;
    attr.prog_flags = BPF_F_SLEEPABLE;
    attr.insns = (uintptr_t)program;
    attr.insn_cnt = COUNT_OF(program);
    attr.license = (uintptr_t) "Dual MIT/GPL";
    return bpf(BPF_PROG_LOAD, &attr);
}

static void set_up(struct kernel_lookup *lookup)
{
    char text[] = "%pS";
    int format = create_map(sizeof text, BPF_F_RDONLY_PROG);
    *lookup = (struct kernel_lookup){
        .was_tried = true, .program = -1, .exchange = create_map(sizeof(struct exchange), 0)};
    if (access_map(BPF_MAP_UPDATE_ELEM, format, text) && access_map(BPF_MAP_FREEZE, format, NULL))
        lookup->program = load_program(lookup->exchange, format);
    lookup->works = lookup->program >= 0;
    close_fd(&format);
}

bool kernel_look_up(struct kernel_lookup *lookup, uint64_t address, struct kernel_name *name)
{
    if (!lookup->was_tried)
        set_up(lookup);
    struct exchange exchange = {address};
    union bpf_attr run;
    cleared(&run)->test.prog_fd = (uint32_t)lookup->program;
    lookup->works = lookup->works && access_map(BPF_MAP_UPDATE_ELEM, lookup->exchange, &exchange) &&
                    bpf(BPF_PROG_TEST_RUN, &run) == 0 &&
                    access_map(BPF_MAP_LOOKUP_ELEM, lookup->exchange, &exchange);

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
