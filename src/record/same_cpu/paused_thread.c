#include "record/same_cpu/paused_thread.h"

#include "base/clock.h"
#include "base/io.h"
#include "host/host.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE_IS_PRESENT BIT(63)
#define SMALLEST_PAGE 4096
/* A range that starts within a page ends in one more. */
#define PAGE_LIMIT (PAUSED_COPY_LIMIT / SMALLEST_PAGE + 1)

struct paused_thread *paused_thread_new(pid_t tid, int clock)
{
    struct paused_thread thread = {
        .tid = tid, .clock = clock, .useful_at = monotonic_ns(), .page_map = -1};
    return xmemdup(&thread, sizeof thread);
}

static enum same_cpu_obstacle obstacle_from_errno(void)
{
    return errno == ESRCH || errno == ENOENT ? OBSTACLE_ENDED
           : errno == EACCES                 ? OBSTACLE_REFUSED
                                             : OBSTACLE_NO_ROOM;
}

static enum same_cpu_obstacle try_to_open(struct paused_thread *thread)
{
    if (!may_read_memory(thread->tid))
        return errno == ESRCH ? OBSTACLE_ENDED : OBSTACLE_REFUSED;
    return switch_log_open(&thread->switches, thread->tid, thread->clock) ? OBSTACLE_NONE
                                                                          : obstacle_from_errno();
}

bool paused_thread_open(struct paused_thread *thread)
{
    if (!thread->obstacle && !switch_log_is_open(&thread->switches))
        thread->obstacle = try_to_open(thread);
    return !thread->obstacle;
}

/* The map is that of the program which ran when it was opened, and after an exec it is empty. */
static bool read_page_map(struct paused_thread *thread, uint64_t first, size_t count,
                          uint64_t *entries)
{
    if (thread->page_map < 0)
        thread->page_map = host_open(&(struct host){0}, O_RDONLY, "/proc/%d/pagemap", thread->tid);
    if (thread->page_map < 0) {
        thread->obstacle = obstacle_from_errno();
        return false;
    }
    size_t size = count * sizeof *entries;
    if (pread_most(thread->page_map, entries, size, first * sizeof *entries) == size)
        return true;
    close_fd(&thread->page_map);
    return false;
}

static struct iovec remote_range(uint64_t start, uint64_t end)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
    return (struct iovec){.iov_base = (void *)(uintptr_t)start, .iov_len = end - start};
}

/* Returns how many runs of pages of a range are in memory. */
static size_t find_present(struct paused_thread *thread, uint64_t start, uint64_t end,
                           struct iovec *runs)
{
    uint64_t page = (uint64_t)getpagesize();
    if (start >= end || end - start > PAUSED_COPY_LIMIT || end > INT64_MAX ||
        !paused_thread_open(thread))
        return 0;
    uint64_t entries[PAGE_LIMIT];
    uint64_t first = start / page;
    size_t pages = (end - 1) / page - first + 1;
    if (!read_page_map(thread, first, pages, entries))
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < pages; i++) {
        size_t from = i;
        while (i < pages && entries[i] & PAGE_IS_PRESENT)
            i++;
        if (i > from)
            runs[count++] =
                remote_range(MAX(start, (first + from) * page), MIN(end, (first + i) * page));
    }
    return count;
}

/* Appends the runs to `out`, without counting them yet. Returns how many bytes it could read. */
static size_t read_runs(pid_t tid, const struct iovec *runs, size_t count, byte_vec *out)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += runs[i].iov_len;
    if (!size)
        return 0;
    vec_reserve(out, size);
    struct iovec local = {.iov_base = out->items + out->count, .iov_len = size};
    ssize_t got = process_vm_readv(tid, &local, 1, runs, count, 0);
    return got < 0 ? 0 : (size_t)got;
}

static struct memory_span read_live(void *context, uint64_t address, size_t size)
{
    struct paused_thread *thread = context;
    struct iovec run;
    if (size > PAUSED_READ_LIMIT || !find_present(thread, address, address + size, &run) ||
        read_runs(thread->tid, &run, 1, &thread->last_read) != size)
        return (struct memory_span){0};
    return (struct memory_span){.address = address, .bytes = {thread->last_read.items, size}};
}

struct memory paused_thread_memory(struct paused_thread *thread)
{
    return (struct memory){.find = read_live, .context = thread};
}

void paused_thread_copy(struct paused_thread *thread, uint64_t start, uint64_t end,
                        struct snapshot *snapshot)
{
    struct iovec runs[PAGE_LIMIT / 2 + 1];
    size_t count = find_present(thread, start, end, runs);
    size_t left = read_runs(thread->tid, runs, count, &snapshot->bytes);
    for (size_t i = 0; i < count && left; i++) {
        size_t size = MIN(left, runs[i].iov_len);
        snapshot->bytes.count += size;
        snapshot_add_part(snapshot, (uintptr_t)runs[i].iov_base, size);
        left -= size;
    }
}

void paused_thread_free(struct paused_thread *thread)
{
    close_fd(&thread->page_map);
    switch_log_close(&thread->switches);
    vec_free(&thread->last_read);
    for (size_t i = 0; i < COUNT_OF(thread->states); i++)
        free(thread->states[i]);
    free(thread);
}
