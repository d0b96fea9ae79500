/* Where each CPU lies in the machine. What the machine does not say is 0. */
#pragma once

#include "host/cpus.h"

struct cpu_location {
    uint32_t socket, die, core, node;
};

struct topology {
    VEC(struct cpu_location) by_cpu;
};

void topology_read(struct topology *topology, const struct host *host);
/* Puts the CPUs of a list such as "0-3,8" into a NUMA node. */
void topology_set_node(struct topology *topology, uint32_t node, const char *cpu_list);

static inline struct cpu_location topology_locate(const struct topology *topology, int cpu)
{
    return (size_t)cpu < topology->by_cpu.count ? topology->by_cpu.items[cpu]
                                                : (struct cpu_location){0};
}

/* The groups of CPUs that share a socket, or a core. Only the first CPU of each is asked. */
struct cpu_groups {
    VEC(char *) lists; /* such as "0-3,8" */
    u32_vec ids;       /* of the socket or core, by CPU */
};

enum sharing { SHARE_SOCKET, SHARE_CORE };

void cpu_groups_read(struct cpu_groups *groups, const struct host *host, const cpu_set *cpus,
                     enum sharing sharing);
void cpu_groups_free(struct cpu_groups *groups);
