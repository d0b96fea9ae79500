#include "host/cpus.h"

#include "base/text.h"

typedef VEC(bool) flag_vec;

static bool mark_range(flag_vec *chosen, char *range)
{
    const char *first_text = trim(strsep(&range, "-"));
    uint64_t first;
    uint64_t last;
    if (!parse_u64(first_text, &first) || !parse_u64(range ? trim(range) : first_text, &last) ||
        first > last || last >= CPU_LIMIT)
        return false;
    memset(vec_slot(chosen, last) - (last - first), true, last - first + 1);
    return true;
}

bool cpus_parse(cpu_set *cpus, const char *text, struct error *error)
{
    flag_vec chosen = {0};
    char *copy = xstrdup(text);
    bool valid = true;
    for (char *rest = copy, *range; valid && (range = next_item(&rest, ","));)
        valid = mark_range(&chosen, range);

    cpus->count = 0;
    for (size_t cpu = 0; valid && cpu < chosen.count; cpu++)
        if (chosen.items[cpu])
            vec_push(cpus, (int)cpu);
    free(copy);
    vec_free(&chosen);
    return valid ||
           fail(error, "'%s' is not a list of CPUs below %d, such as 0-3,8", text, CPU_LIMIT);
}

bool cpus_online(cpu_set *cpus, const struct host *host, struct error *error)
{
    static const char path[] = "/sys/devices/system/cpu/online";
    char *text = host_read_line(host, path);
    if (!text)
        return fail_errno(error, "cannot read %s", path);
    bool parsed = cpus_parse(cpus, text, error);
    free(text);
    return parsed;
}

bool cpus_contain(const cpu_set *cpus, int cpu)
{
    for (size_t low = 0, high = cpus->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (cpus->items[middle] == cpu)
            return true;
        if (cpus->items[middle] < cpu)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}
