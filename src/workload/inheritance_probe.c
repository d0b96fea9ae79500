#include "workload/inheritance_probe.h"

#include "base/io.h"
#include "base/map.h"
#include "events/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define RING_SIZE (256 * KIB) /* half of what any user may lock for each CPU */

struct witness {
    int fd; /* -1 once withdrawn */
    pid_t tid;
    enum witness_role role;
};

/* Each CPU's witnesses write to one ring, which belongs to an idle event on this thread. */
struct stand {
    int cpu;
    int fd;
    struct perf_event_mmap_page *page;
};

struct witnesses {
    VEC(struct stand) stands;
    VEC(struct witness) all;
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

static bool add_stand(struct witnesses *witnesses, int cpu)
{
    struct perf_event_attr attr = dummy_attr();
    struct place place = place_of_thread(0);
    place.cpu = cpu;
    int fd = attr_open(&attr, place);
    void *page = mmap(NULL, witnesses->mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED) {
        close_fd(&fd);
        return false;
    }
    vec_push(&witnesses->stands, (struct stand){cpu, fd, page});
    return true;
}

struct witnesses *witnesses_new(const struct host *host)
{
    struct witnesses *witnesses = xcalloc(1, sizeof *witnesses);
    witnesses->mapping_size = RING_SIZE + (size_t)sysconf(_SC_PAGESIZE);
    cpu_set cpus = {0};
    struct error ignored;
    witnesses->reliable = cpus_online(&cpus, host, &ignored);
    vec_for_each (cpu, &cpus)
        witnesses->reliable &= add_stand(witnesses, *cpu);
    vec_free(&cpus);
    return witnesses;
}

void witnesses_free(struct witnesses *witnesses)
{
    if (!witnesses)
        return;
    vec_for_each (witness, &witnesses->all)
        close_fd(&witness->fd);
    vec_for_each (stand, &witnesses->stands) {
        munmap(stand->page, witnesses->mapping_size);
        close(stand->fd);
    }
    vec_free(&witnesses->all);
    vec_free(&witnesses->stands);
    map_free(&witnesses->by_id);
    map_free(&witnesses->placed);
    map_free(&witnesses->heard[WITNESS_BEFORE]);
    map_free(&witnesses->heard[WITNESS_AFTER]);
    free(witnesses);
}

void witness_place(struct witnesses *witnesses, pid_t tid, enum witness_role role)
{
    struct perf_event_attr attr = dummy_attr();
    attr.inherit = attr.context_switch = attr.sample_id_all = 1;
    attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER;
    vec_for_each (stand, &witnesses->stands) {
        struct place place = place_of_thread(tid);
        place.cpu = stand->cpu;
        struct witness witness = {attr_open(&attr, place), tid, role};
        uint64_t id = 0;
        if (witness.fd < 0 || ioctl(witness.fd, PERF_EVENT_IOC_SET_OUTPUT, stand->fd) < 0 ||
            ioctl(witness.fd, PERF_EVENT_IOC_ID, &id) < 0)
            witnesses->reliable &= errno == ESRCH || errno == EACCES;
        vec_push(&witnesses->all, witness);
        map_put_number(&witnesses->by_id, id, witnesses->all.count);
        map_put_number(&witnesses->placed, (uint64_t)tid, witnesses->all.count);
    }
    witnesses_listen(witnesses);
}

void witnesses_withdraw(struct witnesses *witnesses, pid_t tid)
{
    vec_for_each (witness, &witnesses->all)
        if (witness->tid == tid)
            close_fd(&witness->fd);
}

static const struct witness *standing(const struct witnesses *witnesses, uint64_t number)
{
    const struct witness *witness = number ? &witnesses->all.items[number - 1] : NULL;
    return witness && witness->fd >= 0 ? witness : NULL;
}

static void take_report(struct witnesses *witnesses, const struct switch_report *report)
{
    witnesses->reliable &= report->header.type == PERF_RECORD_SWITCH;
    uint64_t number = map_get(&witnesses->by_id, report->id).number;
    const struct witness *witness = standing(witnesses, number);
    if (!witness || witness->tid == (pid_t)report->tid)
        return;
    map_put_number(&witnesses->heard[witness->role], report->tid, number);
    /* It came just too late: the thread was taken to be bare, and now has its events twice. */
    if (standing(witnesses, map_get(&witnesses->placed, report->tid).number))
        witnesses->reliable = false;
}

static void listen_at(struct witnesses *witnesses, struct perf_event_mmap_page *page)
{
    const uint64_t *words = (const uint64_t *)((const char *)page + page->data_offset);
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = page->data_tail;
    /* A ring that is this full may overflow before its space is handed back. */
    witnesses->reliable &= head - tail < RING_SIZE * 3 / 4;
    while (tail < head) {
        union {
            struct switch_report report;
            uint64_t words[sizeof(struct switch_report) / sizeof(uint64_t)];
        } record;
        for (size_t i = 0; i < COUNT_OF(record.words); i++)
            record.words[i] = words[(tail / sizeof *words + i) % (RING_SIZE / sizeof *words)];
        tail += record.report.header.size;

        take_report(witnesses, &record.report);
    }
    __atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

void witnesses_listen(struct witnesses *witnesses)
{
    vec_for_each (stand, &witnesses->stands)
        listen_at(witnesses, stand->page);
}

struct testimony witnesses_ask(const struct witnesses *witnesses, pid_t tid)
{
    const struct witness *before =
        standing(witnesses, map_get(&witnesses->heard[WITNESS_BEFORE], (uint64_t)tid).number);
    const struct witness *after =
        standing(witnesses, map_get(&witnesses->heard[WITNESS_AFTER], (uint64_t)tid).number);
    return (struct testimony){before ? before->tid : 0, after != NULL};
}

bool witnesses_are_reliable(const struct witnesses *witnesses)
{
    return witnesses->reliable;
}
