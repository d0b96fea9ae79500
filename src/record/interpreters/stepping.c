#include "record/interpreters/stepping.h"

#include <sys/uio.h>

#define READ_LIMIT (4 * MIB)

struct stepped_process {
    const struct runtime *runtime;
    void *opened;
    pid_t pid;
    uint64_t number;
};

static bool read_from(pid_t task, uint64_t address, size_t size, byte_vec *out)
{
    vec_reserve(out, size);
    struct iovec local = {.iov_base = out->items, .iov_len = size};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
    struct iovec remote = {.iov_base = (void *)(uintptr_t)address, .iov_len = size};
    return process_vm_readv(task, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* Either the main thread or the sampled one may have ended. */
static struct memory_span read_live(void *context, uint64_t address, size_t size)
{
    struct stepping *stepping = context;
    byte_vec *bytes = &stepping->last_read;
    if (size > READ_LIMIT || (!read_from(stepping->process->pid, address, size, bytes) &&
                              !read_from(stepping->tid, address, size, bytes)))
        return (struct memory_span){0};
    return (struct memory_span){.address = address, .bytes = {bytes->items, size}};
}

static enum generated_step step(void *context, const struct generated_frame *frame)
{
    const struct stepping *stepping = context;
    return stepping->process->runtime->step(stepping->process->opened, &stepping->walk, frame);
}

static const struct stepped_process *open_process(struct stepping *stepping,
                                                  struct interpreters *interpreters, pid_t pid,
                                                  const struct interpreter_process *found)
{
    const struct stepped_process *known = map_get(&stepping->by_pid, (uint32_t)pid).pointer;
    if (known && known->number == found->number)
        return known;
    stepping_forget(stepping, pid);
    const struct runtime *runtime = found->binary->runtime;
    struct runtime_process_options options = {.binary = found->binary,
                                              .load_bias = found->load_bias,
                                              .functions = interpreters_functions(interpreters)};
    struct stepped_process process = {.runtime = runtime,
                                      .opened = runtime->open ? runtime->open(&options) : NULL,
                                      .pid = pid,
                                      .number = found->number};
    known = xmemdup(&process, sizeof process);
    map_put_pointer(&stepping->by_pid, (uint32_t)pid, known);
    return known;
}

struct generated_code stepping_begin(struct stepping *stepping, struct interpreters *interpreters,
                                     const struct sample *sample, const struct address_space *space)
{
    struct interpreter_process found = interpreters_find_stepped(interpreters, sample->pid);
    /* The drain is ahead, and also remembers an earlier process that had this number. */
    if (!found.binary || !space_find(space, found.code_start))
        return (struct generated_code){0};
    stepping->process = open_process(stepping, interpreters, sample->pid, &found);
    stepping->tid = sample->tid;
    stepping->walk = (struct runtime_walk){.memory = {.find = read_live, .context = stepping},
                                           .sample_time = sample->time,
                                           .now = interpreters_now(interpreters)};
    return (struct generated_code){.step = step, .context = stepping};
}

static void close_process(struct stepped_process *process)
{
    if (process->runtime->close)
        process->runtime->close(process->opened);
    free(process);
}

void stepping_forget(struct stepping *stepping, pid_t pid)
{
    struct stepped_process *process = map_get(&stepping->by_pid, (uint32_t)pid).pointer;
    if (!process)
        return;
    map_remove(&stepping->by_pid, (uint32_t)pid);
    close_process(process);
}

void stepping_free(struct stepping *stepping)
{
    map_for_each (entry, &stepping->by_pid)
        close_process(entry->value.pointer);
    map_free(&stepping->by_pid);
    vec_free(&stepping->last_read);
}
