#include "workload/inheritance_probe.h"

#include "base/io.h"
#include "base/map.h"
#include "events/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define RING_SIZE (256 * KIB) /* half of what any user may lock for each CPU */

struct inheritance_probe {
    int fd; /* -1 once withdrawn */
    pid_t tid;
    enum probe_role role;
};

/* Each CPU's probes write to one ring, which belongs to an idle event on this thread. */
struct stand {
    int cpu;
    int fd;
    struct perf_event_mmap_page *page;
};

struct inheritance_probes {
    VEC(struct stand) stands;
    VEC(struct inheritance_probe) all;
    struct map by_id;    /* event id -> index in `all`, plus one */
    struct map placed;   /* tid -> the same, for one of its own */
    struct map heard[2]; /* for each role: tid -> the same */
    size_t mapping_size;
    bool reliable;
};

struct switch_report {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t id;
};

static bool add_stand(struct inheritance_probes *probes, int cpu)
{
    struct perf_event_attr attr = dummy_attr();
    struct event_place place = place_of_thread(0);
    place.cpu = cpu;
    int fd = attr_open(&attr, place);
    void *page = mmap(NULL, probes->mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED) {
        close_fd(&fd);
        return false;
    }
    vec_push(&probes->stands, (struct stand){cpu, fd, page});
    return true;
}

struct inheritance_probes *inheritance_probes_new(const struct host *host)
{
    struct inheritance_probes *probes = xcalloc(1, sizeof *probes);
    probes->mapping_size = RING_SIZE + (size_t)sysconf(_SC_PAGESIZE);
    cpu_set cpus = {0};
    struct error ignored;
    probes->reliable = cpus_online(&cpus, host, &ignored);
    vec_for_each (cpu, &cpus)
        probes->reliable &= add_stand(probes, *cpu);
    vec_free(&cpus);
    return probes;
}

void inheritance_probes_free(struct inheritance_probes *probes)
{
    if (!probes)
        return;
    vec_for_each (probe, &probes->all)
        close_fd(&probe->fd);
    vec_for_each (stand, &probes->stands) {
        munmap(stand->page, probes->mapping_size);
        close(stand->fd);
    }
    vec_free(&probes->all);
    vec_free(&probes->stands);
    map_free(&probes->by_id);
    map_free(&probes->placed);
    map_free(&probes->heard[PROBE_BEFORE]);
    map_free(&probes->heard[PROBE_AFTER]);
    free(probes);
}

void inheritance_probes_place(struct inheritance_probes *probes, pid_t tid, enum probe_role role)
{
    struct perf_event_attr attr = dummy_attr();
    attr.inherit = attr.context_switch = attr.sample_id_all = 1;
    attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER;
    vec_for_each (stand, &probes->stands) {
        struct event_place place = place_of_thread(tid);
        place.cpu = stand->cpu;
        struct inheritance_probe probe = {.fd = attr_open(&attr, place), .tid = tid, .role = role};
        uint64_t id = 0;
        if (probe.fd < 0 || ioctl(probe.fd, PERF_EVENT_IOC_SET_OUTPUT, stand->fd) < 0 ||
            ioctl(probe.fd, PERF_EVENT_IOC_ID, &id) < 0)
            probes->reliable &= errno == ESRCH || errno == EACCES;
        vec_push(&probes->all, probe);
        map_put_number(&probes->by_id, id, probes->all.count);
        map_put_number(&probes->placed, (uint64_t)tid, probes->all.count);
    }
    inheritance_probes_listen(probes);
}

void inheritance_probes_withdraw(struct inheritance_probes *probes, pid_t tid)
{
    vec_for_each (probe, &probes->all)
        if (probe->tid == tid)
            close_fd(&probe->fd);
}

static const struct inheritance_probe *standing(const struct inheritance_probes *probes,
                                                uint64_t number)
{
    const struct inheritance_probe *probe = number ? &probes->all.items[number - 1] : NULL;
    return probe && probe->fd >= 0 ? probe : NULL;
}

static void take_report(struct inheritance_probes *probes, const struct switch_report *report)
{
    probes->reliable &= report->header.type == PERF_RECORD_SWITCH;
    uint64_t number = map_get(&probes->by_id, report->id).number;
    const struct inheritance_probe *probe = standing(probes, number);
    if (!probe || probe->tid == (pid_t)report->tid)
        return;
    map_put_number(&probes->heard[probe->role], report->tid, number);
    /* It came just too late: the thread was taken to be bare, and now has its events twice. */
    if (standing(probes, map_get(&probes->placed, report->tid).number))
        probes->reliable = false;
}

static void listen_at(struct inheritance_probes *probes, struct perf_event_mmap_page *page)
{
    const uint64_t *words = (const uint64_t *)((const char *)page + page->data_offset);
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = page->data_tail;
    /* A ring that is this full may overflow before its space is handed back. */
    probes->reliable &= head - tail < RING_SIZE * 3 / 4;
    while (tail < head) {
        union {
            struct switch_report report;
            uint64_t words[sizeof(struct switch_report) / sizeof(uint64_t)];
        } record;
        for (size_t i = 0; i < COUNT_OF(record.words); i++)
            record.words[i] = words[(tail / sizeof *words + i) % (RING_SIZE / sizeof *words)];
        tail += record.report.header.size;

        take_report(probes, &record.report);
    }
    __atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

void inheritance_probes_listen(struct inheritance_probes *probes)
{
    vec_for_each (stand, &probes->stands)
        listen_at(probes, stand->page);
}

struct inherited_events inheritance_probes_ask(const struct inheritance_probes *probes, pid_t tid)
{
    const struct inheritance_probe *before =
        standing(probes, map_get(&probes->heard[PROBE_BEFORE], (uint64_t)tid).number);
    const struct inheritance_probe *after =
        standing(probes, map_get(&probes->heard[PROBE_AFTER], (uint64_t)tid).number);
    return (struct inherited_events){.ancestor = before ? before->tid : 0,
                                     .complete = after != NULL};
}

bool inheritance_probes_are_reliable(const struct inheritance_probes *probes)
{
    return probes->reliable;
}
