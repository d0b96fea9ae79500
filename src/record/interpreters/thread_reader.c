#include "record/interpreters/thread_reader.h"

#include "base/pack.h"
#include "host/namespaces.h"
#include "record/same_cpu/readers.h"
#include "unwind/unwind.h"

#include <sys/uio.h>

#define STACK_COPY_SIZE (32 * KIB)
#define COMPARED_SIZE (2 * KIB)

/* The frames follow. */
struct findings {
    const struct runtime *runtime;
    bool is_too_deep, waits_for_lock;
};

void thread_reader_free(void *context)
{
    struct thread_reader *reader = context;
    if (reader->runtime)
        reader->runtime->detach(reader->attached);
    prefetcher_free(&reader->memory);
    vec_free(&reader->stack_copy);
    vec_free(&reader->stack.frames);
    *reader = (struct thread_reader){0};
}

static void attach(struct thread_reader *reader, const struct thread_read *read)
{
    const struct interpreter_process *process = read->process;
    thread_reader_free(reader);
    reader->runtime = process->binary->runtime;
    reader->process_number = process->number;
    reader->memory.is_told = reader->runtime->reads_machine_stack;
    reader->attached = reader->runtime->attach(
        &(struct runtime_thread_options){.binary = process->binary,
                                         .load_bias = process->load_bias,
                                         .tid = inner_thread_id(read->sample->tid),
                                         .functions = read->functions});
}

/* Whether the stack holds an address of the interpreter's code, or may. */
static bool may_be_in_interpreter(const struct interpreter_process *process, struct bytes stack)
{
    uint64_t mask = arch_of_host() ? arch_of_host()->address_mask : UINT64_MAX;
    struct cursor words = cursor_over(stack.data, stack.size);
    while (words.left >= sizeof(uint64_t))
        if ((cursor_u64(&words) & mask) - process->code_start <
            process->code_end - process->code_start)
            return true;
    /* A copy stops at the first page that is not in memory. */
    return stack.size < 2 * KIB || stack.size > 32 * KIB;
}

/* For a sample that has none. It stops at the guard page below the next thread's stack. */
static struct bytes copy_stack(struct thread_reader *reader, pid_t tid, uint64_t sp)
{
    vec_reserve(&reader->stack_copy, STACK_COPY_SIZE);
    struct iovec local = {.iov_base = reader->stack_copy.items, .iov_len = STACK_COPY_SIZE};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
    struct iovec remote = {.iov_base = (void *)(uintptr_t)sp, .iov_len = STACK_COPY_SIZE};
    ssize_t size = process_vm_readv(tid, &local, 1, &remote, 1, 0);
    return (struct bytes){reader->stack_copy.items, (size_t)MAX(size, 0)};
}

static struct runtime_reading begin_reading(struct thread_reader *reader,
                                            const struct thread_read *read)
{
    const struct sample *sample = read->sample;
    struct runtime_reading reading = {.futex = read->futex,
                                      .arch = arch_of_host(),
                                      .registers =
                                          sampled_registers(arch_of_host(), read->attr, sample),
                                      .is_late = read->is_late,
                                      .sample_time = sample->time,
                                      .now = read->now};
    struct memory_span copy = {.address = reading.registers.values[reading.arch->sp],
                               .bytes = sample->stack};
    if (!reader->runtime->reads_machine_stack)
        reading.may_be_in_interpreter = may_be_in_interpreter(read->process, copy.bytes);
    else if (copy.address && !copy.bytes.size)
        copy.bytes = copy_stack(reader, sample->tid, copy.address);
    reading.stack_copy = copy;
    reading.memory = prefetcher_begin(&reader->memory, sample->tid, copy);
    return reading;
}

/* A thread that runs on after its sample may reach a system call soon enough to pass the proof. If
 * it has returned from the library that it was in meanwhile, its stack tells. */
static bool has_moved(struct thread_reader *reader, const struct thread_read *read)
{
    return !reader->runtime->reads_machine_stack && read->attr && attr_suits_readers(read->attr) &&
           record_cpu_mode(read->sample->misc) == PERF_RECORD_MISC_USER &&
           !prefetcher_confirms(&reader->memory, COMPARED_SIZE);
}

bool thread_reader_read(struct thread_reader *reader, const struct thread_read *read, byte_vec *out)
{
    if (reader->process_number != read->process->number)
        attach(reader, read);
    struct interpreted_stack *stack = &reader->stack;
    *stack = (struct interpreted_stack){.frames = stack->frames};
    stack->frames.count = 0;
    struct runtime_reading reading = begin_reading(reader, read);
    bool is_read = reader->runtime->read(reader->attached, &reading, stack) &&
                   !(stack->frames.count && has_moved(reader, read));
    prefetcher_end(&reader->memory);
    if (!is_read || (!stack->frames.count && !stack->waits_for_lock))
        return false;
    struct findings findings = {.runtime = reader->runtime,
                                .is_too_deep = stack->is_too_deep,
                                .waits_for_lock = stack->waits_for_lock};
    pack_bytes(out, &findings, sizeof findings);
    pack_bytes(out, stack->frames.items, stack->frames.count * vec_item_size(&stack->frames));
    return true;
}

void unpack_findings(struct bytes packed, struct interpreted_stack *stack)
{
    struct cursor cursor = cursor_over(packed.data, packed.size);
    struct findings findings;
    cursor_copy(&cursor, &findings, sizeof findings);
    *stack = (struct interpreted_stack){.frames = stack->frames,
                                        .runtime = findings.runtime,
                                        .is_too_deep = findings.is_too_deep,
                                        .waits_for_lock = findings.waits_for_lock};
    stack->frames.count = 0;
    vec_append(&stack->frames, cursor.next, cursor.left / vec_item_size(&stack->frames));
}
