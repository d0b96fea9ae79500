#include "sources/waits/blocked_sampler.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "host/namespaces.h"
#include "host/thread_stack.h"
#include "host/threads.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* Leaves room in a record for all else. */
#define COPY_SIZE (63 * KIB)
/* The rings are not drained meanwhile. The threads that are left come first the next time. */
#define LOOKING_TIME_LIMIT (4 * NS_PER_MS)
#define OVERDUE_AFTER (8 * NS_PER_MS)

struct watched_thread {
    pid_t pid, tid;
    uint64_t known_since, switched_at;
    bool awaits_look, is_queued;
    bool knows_stack_top;
    uint64_t stack_top; /* or 0 */
};

static const struct event *event_of_sampler(const struct blocked_sampler *sampler)
{
    return &sampler->descriptors->events->all.items[sampler->event->index];
}

static struct watched_thread *find_thread(const struct blocked_sampler *sampler, pid_t tid)
{
    return map_get(&sampler->threads, (uint32_t)tid).pointer;
}

/* Also for one that has a new program, and so a new stack. */
static void add_thread(struct blocked_sampler *sampler, pid_t tid, uint64_t time)
{
    struct watched_thread *thread = find_thread(sampler, tid) ?: xmalloc(sizeof *thread);
    *thread = (struct watched_thread){.tid = tid, .known_since = time};
    map_put_pointer(&sampler->threads, (uint32_t)tid, thread);
}

bool blocked_sampler_open(struct blocked_sampler *sampler, const struct descriptors *descriptors,
                          const struct metadata *live, size_t event, struct error *error)
{
    *sampler = BLOCKED_SAMPLER_OFF;
    sampler->descriptors = descriptors;
    sampler->live = live;
    sampler->event = live->events.items[event];
    vec_reserve(&sampler->stack, COPY_SIZE);
    vec_for_each (descriptor, &descriptors->all)
        add_thread(sampler, descriptor->tid, 0);
    return !blocked_sampler_is_needed(sampler) || look_timer_open(&sampler->timer, error);
}

bool blocked_sampler_is_needed(const struct blocked_sampler *sampler)
{
    return sampler->event && sampler->event->attr.exclude_kernel;
}

static uint64_t bit_of(uint8_t dwarf_number)
{
    const struct arch *arch = arch_of_host();
    size_t bit = 0;
    while (arch->registers[bit].dwarf != (int8_t)dwarf_number)
        bit++;
    return BIT(bit);
}

void look_narrow_registers(struct perf_event_attr *attr, struct sample *sample)
{
    attr->sample_regs_user = bit_of(arch_of_host()->sp) | bit_of(arch_of_host()->pc);
    sample->user_registers.values.count = MIN(sample->user_registers.values.count, 2);
}

enum sight { SIGHT_NONE, SIGHT_RUNNABLE, SIGHT_BLOCKED, SIGHT_REFUSED };

/* The file has "running", or ends with the stack pointer and the instruction pointer. */
static enum sight read_place(const struct host *host, pid_t tid, uint64_t *sp, uint64_t *pc)
{
    char *line = host_read_line(host, "/proc/%d/task/%d/syscall", tid, tid);
    if (!line)
        return errno == EACCES || errno == EPERM ? SIGHT_REFUSED : SIGHT_NONE;
    enum sight otherwise = text_equal(line, "running") ? SIGHT_RUNNABLE : SIGHT_NONE;
    for (char *rest = line, *word; (word = next_item(&rest, " "));) {
        *sp = *pc;
        if (!parse_u64(word, pc))
            *pc = 0;
    }
    free(line);
    return *sp && *pc ? SIGHT_BLOCKED : otherwise;
}

/* Opening it is a quarter of a look. It is not kept for longer, as it would go stale at an exec. */
static int memory_of(struct blocked_sampler *sampler, const struct watched_thread *thread)
{
    if (sampler->memory < 0 || sampler->memory_of != thread->pid) {
        close_fd(&sampler->memory);
        sampler->memory = thread_open_memory(thread->tid);
        sampler->memory_of = thread->pid;
    }
    return sampler->memory;
}

static void copy_stack(struct blocked_sampler *sampler, struct watched_thread *thread, uint64_t sp,
                       struct sample *sample)
{
    size_t wanted = MIN(COPY_SIZE, sampler->event->attr.sample_stack_user);
    int fd = memory_of(sampler, thread);
    if (fd >= 0 && !thread->knows_stack_top) {
        thread->stack_top = thread_stack_top(thread->tid, fd, sp);
        thread->knows_stack_top = true;
    }
    /* The stacks of other threads follow, and would be most of the copy. */
    size_t used = sp < thread->stack_top ? MIN(wanted, thread->stack_top - sp) : wanted;
    ssize_t size = fd < 0 ? 0 : pread(fd, sampler->stack.items, used, (off_t)sp);
    sample->stack = (struct bytes){sampler->stack.items, (size_t)MAX(size, 0)};
    sample->stack_space = MIN(wanted, ALIGN_UP(sample->stack.size + 1, 8));
}

static struct sample sample_of_now(const struct blocked_sampler *sampler, pid_t pid, pid_t tid)
{
    return (struct sample){.misc = PERF_RECORD_MISC_USER,
                           .pid = pid,
                           .tid = tid,
                           .time = record_clock_ns(sampler->event->attr.clockid),
                           .id = sampler->event->ids.items[0]};
}

/* Returns false if the thread was found runnable, or gone. */
static bool look(struct blocked_sampler *sampler, struct watched_thread *thread, bool is_at_start,
                 byte_vec *out)
{
    struct sample sample = sample_of_now(sampler, thread->pid, thread->tid);
    const struct perf_event_attr *attr = &sampler->event->attr;
    uint64_t registers[64] = {0}; /* on every processor, the stack pointer has the lower bit */
    enum sight sight =
        read_place(sampler->descriptors->options.host, sample.tid, &registers[0], &registers[1]);
    if (sight == SIGHT_REFUSED) {
        sampler->refusals++;
        sampler->refused_because = errno;
    }
    if (sight == SIGHT_BLOCKED) {
        sample.ip = registers[1];
        sample.user_registers = (struct sampled_registers){
            .abi = PERF_SAMPLE_REGS_ABI_64,
            .values = {.items = registers,
                       .count = (size_t)__builtin_popcountll(attr->sample_regs_user)}};
        copy_stack(sampler, thread, registers[0], &sample);
    } else if (sight != (is_at_start ? SIGHT_REFUSED : SIGHT_RUNNABLE)) {
        return sight == SIGHT_REFUSED;
    }
    sample.misc |= is_at_start ? LOOK_MISC_AT_START : 0;
    sample.period = record_clock_ns(attr->clockid) - sample.time;
    sample.time += sample.period;
    sample_encode(attr, &sample, out);
    return sight != SIGHT_RUNNABLE;
}

static void take_start(struct blocked_sampler *sampler, const struct record *record)
{
    if (record->header->type == PERF_RECORD_FORK && sampler->event->attr.inherit)
        add_thread(sampler, record->body.task.tid, record->sample.time);
    /* A thread that calls exec takes over the first one's id. */
    else if (record->header->type == PERF_RECORD_COMM &&
             record->header->misc & PERF_RECORD_MISC_COMM_EXEC)
        add_thread(sampler, record->body.comm.tid, record->sample.time);
}

static void take_switch(struct blocked_sampler *sampler, const struct record *record)
{
    const uint16_t how = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    struct watched_thread *thread = find_thread(sampler, record->sample.tid);
    bool blocks = (record->header->misc & how) == PERF_RECORD_MISC_SWITCH_OUT;
    sampler->new_sleeps += blocks;
    /* The records of different CPUs are not in order. */
    if (!thread || record->sample.time < thread->switched_at || record->sample.pid <= 0)
        return;
    thread->pid = record->sample.pid;
    thread->switched_at = record->sample.time;
    thread->awaits_look = blocks;
    if (blocks && !thread->is_queued)
        vec_push(&sampler->sleepers, (uint32_t)thread->tid);
    thread->is_queued |= blocks;
}

static void take_exit(struct blocked_sampler *sampler, const struct record *record)
{
    struct watched_thread *thread = find_thread(sampler, record->body.task.tid);
    if (thread && thread->known_since <= record->sample.time) {
        map_remove(&sampler->threads, (uint32_t)thread->tid);
        free(thread);
    }
}

/* `types` has a bit for each type of record to take. */
static void take_each(struct blocked_sampler *sampler, const byte_vec *records, size_t start,
                      uint64_t types, void (*take)(struct blocked_sampler *, const struct record *))
{
    for (size_t at = start; at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        struct record record;
        if (header->type < 64 && types & BIT(header->type) &&
            record_decode(sampler->live, header, &record))
            take(sampler, &record);
        at += header->size;
    }
}

void blocked_sampler_follow(struct blocked_sampler *sampler, const byte_vec *records, size_t start)
{
    if (!sampler->event)
        return;
    take_each(sampler, records, start, BIT(PERF_RECORD_FORK) | BIT(PERF_RECORD_COMM), take_start);
    if (blocked_sampler_is_needed(sampler))
        take_each(sampler, records, start, BIT(PERF_RECORD_SWITCH), take_switch);
    take_each(sampler, records, start, BIT(PERF_RECORD_EXIT), take_exit);
}

/* Short waits are sampled, but a long one must get its look whatever that costs. */
static bool has_overdue(const struct blocked_sampler *sampler)
{
    uint64_t now = record_clock_ns(sampler->event->attr.clockid);
    vec_for_each (tid, &sampler->sleepers) {
        const struct watched_thread *thread = find_thread(sampler, (pid_t)*tid);
        if (thread && thread->awaits_look && thread->switched_at + OVERDUE_AFTER < now)
            return true;
    }
    return false;
}

void blocked_sampler_look(struct blocked_sampler *sampler, byte_vec *records)
{
    if (!look_timer_is_due(&sampler->timer))
        return;
    u32_vec *sleepers = &sampler->sleepers;
    uint64_t deadline = monotonic_ns() + LOOKING_TIME_LIMIT;
    size_t done = 0;
    size_t looks = 0;
    for (; done < sleepers->count && monotonic_ns() < deadline; done++) {
        struct watched_thread *thread = find_thread(sampler, (pid_t)sleepers->items[done]);
        if (!thread)
            continue;
        if (thread->awaits_look)
            looks += look(sampler, thread, false, records);
        thread->awaits_look = thread->is_queued = false;
    }
    sleepers->count -= done;
    if (sleepers->count)
        memmove(sleepers->items, sleepers->items + done, sleepers->count * sizeof *sleepers->items);
    close_fd(&sampler->memory);
    look_timer_restart(&sampler->timer, looks < sampler->new_sleeps);
    if (has_overdue(sampler))
        look_timer_hurry(&sampler->timer);
    sampler->new_sleeps = 0;
}

static bool is_blocked(const struct blocked_sampler *sampler, struct watched_thread *thread)
{
    struct thread_status status;
    if (!thread_read_status(sampler->descriptors->options.host, thread->tid, &status))
        return false;
    thread->pid = status.pid;
    return strchr("SDTtI", status.state);
}

/* This look starts a wait, which would never end if the thread had ended meanwhile. */
static void look_at_start(struct blocked_sampler *sampler, struct watched_thread *thread,
                          byte_vec *records)
{
    size_t before = records->count;
    if (is_blocked(sampler, thread) && look(sampler, thread, true, records) &&
        !is_blocked(sampler, thread))
        records->count = before;
}

static void switch_all_threads(struct blocked_sampler *sampler, uint16_t misc, byte_vec *records)
{
    struct sample all = sample_of_now(sampler, 0, LOOKER_ALL_THREADS);
    size_t start = record_begin(records, PERF_RECORD_SWITCH, misc);
    record_end_with_id(records, start, &sampler->event->attr, &all);
}

void blocked_sampler_split_waits(struct blocked_sampler *sampler, byte_vec *records)
{
    if (sampler->event && sampler->is_measuring)
        switch_all_threads(sampler, LOOKER_MISC_SPLIT, records);
}

void blocked_sampler_note_switch(struct blocked_sampler *sampler, byte_vec *records)
{
    if (!sampler->event || sampler->is_measuring == event_of_sampler(sampler)->enabled)
        return;
    sampler->is_measuring = !sampler->is_measuring;
    switch_all_threads(sampler, sampler->is_measuring ? 0 : PERF_RECORD_MISC_SWITCH_OUT, records);

    map_for_each (entry, &sampler->threads) {
        struct watched_thread *thread = entry->value.pointer;
        thread->awaits_look = false;
        if (sampler->is_measuring)
            look_at_start(sampler, thread, records);
    }
    close_fd(&sampler->memory);
    if (blocked_sampler_is_needed(sampler) && sampler->is_measuring)
        look_timer_restart(&sampler->timer, false);
    else if (blocked_sampler_is_needed(sampler))
        look_timer_stop(&sampler->timer);
}

void blocked_sampler_note_refusals(const struct blocked_sampler *sampler, const struct notes *notes)
{
    if (sampler->refusals)
        note(notes,
             "warning: %" PRIu64 " looks at blocked threads were refused (%s), so those waits are "
             "[unattributed]. Looking takes the right to ptrace a thread: run as root, or see "
             "kernel.yama.ptrace_scope.",
             sampler->refusals, strerror(sampler->refused_because));
}

void blocked_sampler_free(struct blocked_sampler *sampler)
{
    look_timer_close(&sampler->timer);
    map_for_each (entry, &sampler->threads)
        free(entry->value.pointer);
    map_free(&sampler->threads);
    vec_free(&sampler->sleepers);
    vec_free(&sampler->stack);
}
