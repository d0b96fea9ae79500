#include "events/user_reads.h"

#include "events/open.h"
#include "host/pmu.h"

#include <unistd.h>

/* With several kinds, a thread could move to a core that lacks the counter just as it reads. */
static const struct pmu *only_core(const struct pmus *pmus)
{
    vec_for_each (pmu, &pmus->all)
        if (pmu->is_core && pmus->core_count == 1)
            return pmu;
    return NULL;
}

static bool counts_on(const struct perf_event_attr *attr, const struct pmu *core)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
           attr->type == PERF_TYPE_RAW || attr->type == core->type;
}

/* Arm's PMUs have a term for it, and refuse that on an event that takes two counters. */
static bool ask(struct perf_event_attr *attr, const struct pmu *core, const struct host *host)
{
    struct pmu_field field;
    if (!pmu_find_field(core, host, "rdpmc", &field))
        return true;
    if (field.word != 1 || host_read_number(host, 0, "/proc/sys/kernel/perf_user_access") != 1)
        return false;
    struct perf_event_attr asking = *attr;
    asking.config1 |= field.mask;
    int fd = attr_open(&asking, place_of_thread(0));
    if (fd < 0)
        return false;
    close(fd);
    *attr = asking;
    return true;
}

bool user_reads_request(struct perf_event_attr *attr, const struct host *host)
{
    struct pmus pmus;
    pmus_read(&pmus, host);
    const struct pmu *core = only_core(&pmus);
    bool is_safe = core && counts_on(attr, core) && ask(attr, core, host);
    pmus_free(&pmus);
    return is_safe;
}
