#include "host/topology.h"

#include "base/map.h"
#include "base/text.h"

#define SYSTEM "/sys/devices/system"

static uint32_t read_id(const struct host *host, int cpu, const char *file)
{
    int64_t id = host_read_number(host, 0, SYSTEM "/cpu/cpu%d/topology/%s", cpu, file);
    return (uint32_t)MAX(id, 0);
}

void cpu_groups_read(struct cpu_groups *groups, const struct host *host, const cpu_set *cpus,
                     enum sharing sharing)
{
    const char *list_file = sharing == SHARE_SOCKET ? "core_siblings_list" : "thread_siblings_list";
    const char *id_file = sharing == SHARE_SOCKET ? "physical_package_id" : "core_id";
    struct map listed = {0};
    cpu_set members = {0};
    vec_for_each (cpu, cpus) {
        if (map_get(&listed, (size_t)*cpu).number)
            continue;
        uint32_t id = *vec_slot(&groups->ids, (size_t)*cpu) = read_id(host, *cpu, id_file);
        char *list = host_read_line(host, SYSTEM "/cpu/cpu%d/topology/%s", *cpu, list_file);
        if (!list)
            continue;
        vec_push(&groups->lists, list);
        struct error ignored;
        cpus_parse(&members, list, &ignored);
        vec_for_each (member, &members) {
            map_put_number(&listed, (size_t)*member, 1);
            *vec_slot(&groups->ids, (size_t)*member) = id;
        }
    }
    vec_free(&members);
    map_free(&listed);
}

void cpu_groups_free(struct cpu_groups *groups)
{
    vec_for_each (list, &groups->lists)
        free(*list);
    vec_free(&groups->lists);
    vec_free(&groups->ids);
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
