#include "sources/waits/look.h"

#include "arch/arch.h"
#include "base/io.h"
#include "host/namespaces.h"
#include "host/thread_stack.h"

#include <errno.h>
#include <unistd.h>

/* Leaves room in a record for all else. */
#define COPY_SIZE (63 * KIB)

struct looker looker_of(const struct look_options *options)
{
    return (struct looker){.options = *options,
                           .causes = cause_finder_of(options->host, options->threads),
                           .memory = -1};
}

void look_narrow_registers(struct perf_event_attr *attr, struct sample *sample)
{
    const struct arch *arch = arch_of_host();
    attr->sample_regs_user = arch_mask_of(arch, arch->sp) | arch_mask_of(arch, arch->pc);
    sample->user_registers.values.count = MIN(sample->user_registers.values.count, 2);
}

/* Opening it is a quarter of a look. It is not kept for longer, as it would go stale at an exec. */
static int open_memory(struct looker *looker, pid_t pid, pid_t tid)
{
    if (looker->memory < 0 || looker->memory_of != pid) {
        close_fd(&looker->memory);
        looker->memory = thread_open_memory(tid);
        looker->memory_of = pid;
    }
    return looker->memory;
}

static struct memory_span read_memory(void *context, uint64_t address, size_t size)
{
    struct looker *looker = context;
    vec_reserve(&looker->bytes_read, size);
    ssize_t got = pread(looker->memory, looker->bytes_read.items, size, (off_t)address);
    return (struct memory_span){.address = address,
                                .bytes = {looker->bytes_read.items, (size_t)MAX(got, 0)}};
}

struct memory looker_memory(struct looker *looker, pid_t pid, pid_t tid)
{
    open_memory(looker, pid, tid);
    return (struct memory){.find = read_memory, .context = looker};
}

static void copy_stack(struct looker *looker, struct watched_thread *thread, uint64_t sp,
                       struct sample *sample)
{
    size_t wanted = MIN(COPY_SIZE, looker->options.event->attr.sample_stack_user);
    int fd = open_memory(looker, thread->pid, thread->tid);
    if (fd >= 0 && !thread->knows_stack_top) {
        thread->stack_top = thread_stack_top(thread->tid, fd, sp);
        thread->knows_stack_top = true;
    }
    /* The stacks of other threads follow, and would be most of the copy. */
    size_t used = sp < thread->stack_top ? MIN(wanted, thread->stack_top - sp) : wanted;
    vec_reserve(&looker->stack, COPY_SIZE);
    ssize_t size = fd < 0 ? 0 : pread(fd, looker->stack.items, used, (off_t)sp);
    sample->stack = (struct bytes){looker->stack.items, (size_t)MAX(size, 0)};
    sample->stack_space = MIN(wanted, ALIGN_UP(sample->stack.size + 1, 8));
}

struct sample looker_stamp(const struct looker *looker, pid_t pid, pid_t tid)
{
    const struct recorded_event *event = looker->options.event;
    return (struct sample){.misc = PERF_RECORD_MISC_USER,
                           .pid = pid,
                           .tid = tid,
                           .time = record_clock_ns(event->attr.clockid),
                           .id = event->ids.items[0]};
}

void looker_tell_cause(const struct looker *looker, pid_t pid, pid_t tid,
                       const struct seen_cause *cause, byte_vec *out)
{
    struct sample now = looker_stamp(looker, pid, tid);
    now.time++; /* after the stack, however coarse the clock */
    finding_encode(RECORD_WAIT_CAUSE, (struct bytes){(const void *)cause, sizeof *cause},
                   &looker->options.event->attr, &now, out);
}

static void ask_listener(const struct looker *looker, struct look *look, const struct sample *start)
{
    const struct look_listener *listener = &looker->options.listener;
    uint64_t futex = look->cause.lock.address ? look->call.arguments[0] : 0;
    if (!listener->on_look || !(futex || look->is_at_start || looker_copies_stacks(looker)))
        return;
    uint64_t registers[] = {look->call.sp, look->call.pc};
    struct sample sample = *start;
    sample.user_registers.values = (struct words){.items = registers, .count = COUNT_OF(registers)};
    struct lock global = listener->on_look(listener->context, &sample, futex);
    if (global.address) {
        look->cause.reason = WAIT_GIL;
        look->cause.lock = global;
        look->cause.has_timeout = true;
    }
}

struct look look_begin(struct looker *looker, struct watched_thread *thread, bool is_at_start)
{
    struct sample start = looker_stamp(looker, thread->pid, thread->tid);
    struct look look = {.thread = thread,
                        .is_at_start = is_at_start,
                        .call = {.pid = thread->pid, .tid = thread->tid}};
    look.sight = blocked_call_read(&look.call, looker->options.host);
    if (look.sight == SIGHT_REFUSED) {
        looker->refusals++;
        looker->refused_because = errno;
    } else if (look.sight == SIGHT_BLOCKED) {
        look.cause = cause_find(&looker->causes, &look.call,
                                looker_memory(looker, thread->pid, thread->tid));
        ask_listener(looker, &look, &start);
    }
    look.cause.seen_at = start.time;
    return look;
}

static void tell_stack(struct looker *looker, const struct look *look, byte_vec *out)
{
    const struct perf_event_attr *attr = &looker->options.event->attr;
    struct sample sample = looker_stamp(looker, look->call.pid, look->call.tid);
    /* On every processor, the stack pointer has the lower bit. */
    uint64_t registers[64] = {look->call.sp, look->call.pc};
    sample.time = look->cause.seen_at;
    sample.misc |= look->is_at_start ? LOOK_MISC_AT_START : 0;
    if (look->sight == SIGHT_BLOCKED) {
        sample.ip = look->call.pc;
        sample.user_registers = (struct sampled_registers){
            .abi = PERF_SAMPLE_REGS_ABI_64,
            .values = {.items = registers,
                       .count = (size_t)__builtin_popcountll(attr->sample_regs_user)}};
        copy_stack(looker, look->thread, look->call.sp, &sample);
    }
    sample.period = record_clock_ns(attr->clockid) - sample.time;
    sample.time += sample.period;
    sample_encode(attr, &sample, out);
}

void look_end(struct looker *looker, const struct look *look, byte_vec *out)
{
    bool is_news = look->sight == SIGHT_BLOCKED ||
                   look->sight == (look->is_at_start ? SIGHT_REFUSED : SIGHT_RUNNABLE);
    if (is_news && (look->is_at_start || looker_copies_stacks(looker)))
        tell_stack(looker, look, out);
    if (look->cause.reason)
        looker_tell_cause(looker, look->call.pid, look->call.tid, &look->cause, out);
}

void looker_rest(struct looker *looker)
{
    close_fd(&looker->memory);
}

void looker_free(struct looker *looker)
{
    cause_finder_free(&looker->causes);
    vec_free(&looker->stack);
    vec_free(&looker->bytes_read);
}
