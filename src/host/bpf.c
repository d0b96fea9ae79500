#include "host/bpf.h"

#include "base/io.h"

#include <sys/syscall.h>
#include <unistd.h>

int bpf_call(enum bpf_cmd command, union bpf_attr *attr)
{
    return (int)syscall(SYS_bpf, command, attr, sizeof *attr);
}

int bpf_load(union bpf_attr *attr, const struct bpf_insn *program, size_t count)
{
    attr->insns = (uintptr_t)program;
    attr->insn_cnt = (uint32_t)count;
    /* The helpers that format text ask for one that is compatible with the kernel's. */
    attr->license = (uintptr_t) "Dual MIT/GPL";
    return bpf_call(BPF_PROG_LOAD, attr);
}

static bool access_value(enum bpf_cmd command, int map, const void *value)
{
    static const uint32_t only_key;
    union bpf_attr attr;
    bpf_cleared(&attr)->map_fd = (uint32_t)map;
    attr.key = value ? (uintptr_t)&only_key : 0;
    attr.value = (uintptr_t)value;
    return bpf_call(command, &attr) == 0;
}

int bpf_value_open(const void *first, uint32_t size, bool is_constant)
{
    union bpf_attr attr;
    bpf_cleared(&attr)->map_type = BPF_MAP_TYPE_ARRAY;
    attr.key_size = sizeof(uint32_t);
    attr.value_size = size;
    attr.max_entries = 1;
    attr.map_flags = is_constant ? BPF_F_RDONLY_PROG : 0;
    int map = bpf_call(BPF_MAP_CREATE, &attr);
    if (map >= 0 &&
        (!bpf_value_write(map, first) || (is_constant && !access_value(BPF_MAP_FREEZE, map, NULL))))
        close_fd(&map);
    return map;
}

bool bpf_value_write(int map, const void *value)
{
    return access_value(BPF_MAP_UPDATE_ELEM, map, value);
}

bool bpf_value_read(int map, void *value)
{
    return access_value(BPF_MAP_LOOKUP_ELEM, map, value);
}
