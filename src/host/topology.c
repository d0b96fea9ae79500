#include "host/topology.h"

#include "base/text.h"

#define SYSTEM "/sys/devices/system"

static uint32_t read_id(const struct host *host, int cpu, const char *file)
{
    int64_t id = host_read_number(host, 0, SYSTEM "/cpu/cpu%d/topology/%s", cpu, file);
    return (uint32_t)MAX(id, 0);
}

void topology_set_node(struct topology *topology, uint32_t node, const char *cpu_list)
{
    cpu_set cpus = {0};
    struct error ignored;
    cpus_parse(&cpus, cpu_list, &ignored);
    vec_for_each (cpu, &cpus)
        vec_slot(&topology->by_cpu, (size_t)*cpu)->node = node;
    vec_free(&cpus);
}

void topology_read(struct topology *topology, const struct host *host)
{
    cpu_set online = {0};
    struct error ignored;
    cpus_online(&online, host, &ignored);
    vec_for_each (cpu, &online)
        *vec_slot(&topology->by_cpu, (size_t)*cpu) = (struct cpu_location){
            .socket = read_id(host, *cpu, "physical_package_id"),
            .die = read_id(host, *cpu, "die_id"),
            .core = read_id(host, *cpu, "core_id"),
        };
    vec_free(&online);

    struct listing nodes;
    host_list(host, &nodes, SYSTEM "/node");
    vec_for_each (name, &nodes.names) {
        uint64_t node;
        if (!starts_with(*name, "node") || !parse_u64(*name + strlen("node"), &node))
            continue;
        char *cpu_list = host_read_line(host, SYSTEM "/node/%s/cpulist", *name);
        topology_set_node(topology, (uint32_t)node, cpu_list ? cpu_list : "");
        free(cpu_list);
    }
    listing_free(&nodes);
}
