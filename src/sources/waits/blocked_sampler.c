#include "sources/waits/blocked_sampler.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "host/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* Leaves room in a record for all else. */
#define COPY_SIZE (63 * KIB)

static const struct event *event_of_sampler(const struct blocked_sampler *sampler)
{
    return &sampler->descriptors->events->all.items[sampler->event->index];
}

void blocked_sampler_init(struct blocked_sampler *sampler, const struct descriptors *descriptors,
                          const struct metadata *live, size_t event)
{
    *sampler = (struct blocked_sampler){descriptors, live, live->events.items[event]};
    vec_reserve(&sampler->stack, COPY_SIZE);
    vec_for_each (descriptor, &descriptors->all)
        map_put_number(&sampler->threads, (uint32_t)descriptor->tid, 1);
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

enum sight { SIGHT_NONE, SIGHT_BLOCKED, SIGHT_REFUSED };

/* The file has "running", or ends with the stack pointer and the instruction pointer. */
static enum sight read_place(const struct host *host, pid_t tid, uint64_t *sp, uint64_t *pc)
{
    char *line = host_read_line(host, "/proc/%d/task/%d/syscall", tid, tid);
    if (!line)
        return errno == EACCES || errno == EPERM ? SIGHT_REFUSED : SIGHT_NONE;
    for (char *rest = line, *word; (word = next_item(&rest, " "));) {
        *sp = *pc;
        if (!parse_u64(word, pc))
            *pc = 0;
    }
    free(line);
    return *sp && *pc ? SIGHT_BLOCKED : SIGHT_NONE;
}

static void copy_stack(struct blocked_sampler *sampler, uint64_t sp, struct sample *sample)
{
    size_t wanted = MIN(COPY_SIZE, sampler->event->attr.sample_stack_user);
    int fd = host_open(sampler->descriptors->options.host, O_RDONLY, "/proc/%d/mem", sample->tid);
    ssize_t size = fd < 0 ? 0 : pread(fd, sampler->stack.items, wanted, (off_t)sp);
    close_fd(&fd);
    sample->stack = (struct bytes){sampler->stack.items, (size_t)MAX(size, 0)};
    sample->stack_space = MIN(wanted, ALIGN_UP(sample->stack.size + 1, 8));
}

/* `is_seen_asleep` yields a look without a stack where the real one is refused. */
static void look(struct blocked_sampler *sampler, struct sample sample, bool is_seen_asleep,
                 byte_vec *out)
{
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
            PERF_SAMPLE_REGS_ABI_64,
            {registers, (size_t)__builtin_popcountll(attr->sample_regs_user)}};
        copy_stack(sampler, registers[0], &sample);
    } else if (sight == SIGHT_NONE || !is_seen_asleep) {
        return;
    }
    sample.period = clock_ns(attr->clockid) - sample.time;
    sample.time += sample.period;
    sample_encode(attr, &sample, out);
}

static struct sample sample_of_now(const struct blocked_sampler *sampler, pid_t pid, pid_t tid)
{
    return (struct sample){PERF_RECORD_MISC_USER, pid, tid,
                           .time = clock_ns(sampler->event->attr.clockid),
                           .id = sampler->event->ids.items[0]};
}

static void take_record(struct blocked_sampler *sampler, const struct perf_event_header *header)
{
    const uint16_t how = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    struct record record;
    if (header->type == PERF_RECORD_SAMPLE || !record_decode(sampler->live, header, &record))
        return;
    if (header->type == PERF_RECORD_FORK && sampler->event->attr.inherit)
        map_put_number(&sampler->threads, (uint32_t)record.body.task.tid, 1);
    else if (header->type == PERF_RECORD_EXIT)
        map_remove(&sampler->threads, (uint32_t)record.body.task.tid);
    else if (header->type == PERF_RECORD_SWITCH && blocked_sampler_is_needed(sampler) &&
             record.sample.pid > 0 && (header->misc & how) == PERF_RECORD_MISC_SWITCH_OUT)
        map_put_number(&sampler->sleepers, (uint32_t)record.sample.tid,
                       (uint32_t)record.sample.pid);
}

void blocked_sampler_follow(struct blocked_sampler *sampler, byte_vec *records, size_t start)
{
    if (!sampler->event)
        return;
    for (size_t at = start; at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        take_record(sampler, header);
        at += header->size;
    }
    map_for_each (sleeper, &sampler->sleepers)
        if (sampler->is_measuring && map_get(&sampler->threads, sleeper->key).number)
            look(sampler, sample_of_now(sampler, (pid_t)sleeper->value.number, (pid_t)sleeper->key),
                 false, records);
    map_free(&sampler->sleepers);
}

void blocked_sampler_note_switch(struct blocked_sampler *sampler, byte_vec *records)
{
    if (!sampler->event || sampler->is_measuring == event_of_sampler(sampler)->enabled)
        return;
    sampler->is_measuring = !sampler->is_measuring;
    struct sample all = sample_of_now(sampler, 0, LOOKER_ALL_THREADS);
    size_t start = record_begin(records, PERF_RECORD_SWITCH,
                                sampler->is_measuring ? 0 : PERF_RECORD_MISC_SWITCH_OUT);
    record_end_with_id(records, start, &sampler->event->attr, &all);

    map_for_each (thread, &sampler->threads) {
        struct sample sample = sample_of_now(sampler, 0, (pid_t)thread->key);
        struct thread_status status;
        if (sampler->is_measuring &&
            thread_read_status(sampler->descriptors->options.host, sample.tid, &status) &&
            strchr("SDTtI", status.state)) {
            sample.pid = status.pid;
            look(sampler, sample, true, records);
        }
    }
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
    map_free(&sampler->threads);
    map_free(&sampler->sleepers);
    vec_free(&sampler->stack);
}
