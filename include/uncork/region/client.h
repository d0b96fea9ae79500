/* The program's end of the channel. A private part of <uncork/region.h>.
 *
 * SPDX-License-Identifier: MIT */
#ifndef UNCORK_REGION_CLIENT_H
#define UNCORK_REGION_CLIENT_H

#include "channel.h"
#include "event_page.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Strict ISO C hides these functions and constants, so they are spelt out. Calling the kernel
 * directly also keeps a region's edges from being cancellation points. */
struct uncork_time_ {
    long seconds, nanoseconds;
};
long uncork_syscall_(long number, ...) __asm__("syscall");
int uncork_clock_(int clock, struct uncork_time_ *time) __asm__("clock_gettime");
int uncork_at_thread_exit_(void (*run)(void *), void *argument,
                           void *module) __asm__("__cxa_thread_atexit_impl") __attribute__((weak));

enum {
    UNCORK_AT_FDCWD_ = -100,
    UNCORK_OPEN_FLAGS_ = 02004402, /* O_RDWR, O_NOCTTY, O_NONBLOCK, O_CLOEXEC */
    UNCORK_F_OFD_GETLK_ = 36,
    UNCORK_F_OFD_SETLK_ = 37,
    UNCORK_F_GET_SEALS_ = 1034,
    UNCORK_F_SEAL_SHRINK_ = 2,
    UNCORK_F_RDLCK_ = 0,
    UNCORK_F_WRLCK_ = 1,
    UNCORK_F_UNLCK_ = 2,
    UNCORK_MAP_ANONYMOUS_ = 0x20,
    UNCORK_MADV_DONTFORK_ = 10,
    UNCORK_MADV_WIPEONFORK_ = 18,
    UNCORK_MADV_POPULATE_WRITE_ = 23,
    UNCORK_FUTEX_WAIT_ = 0,
    UNCORK_PERF_FLAG_FD_CLOEXEC_ = 8
};

/* Lies in a page that a forked child finds zeroed. */
struct uncork_thread_ {
    struct uncork_channel *channel;
    struct uncork_slot *slot;
    unsigned char *ring;
    uint32_t table_size, ring_size, populated, ignored_at;
    int has_tried, has_counters, was_ignored;
    struct uncork_event_page_ *pages[UNCORK_COUNTER_LIMIT];
};

/* One of each for a program or shared library. Their copies meet in the thread's slot. */
#define UNCORK_PER_MODULE_ __attribute__((weak, visibility("hidden")))
extern UNCORK_PER_MODULE_ int uncork_is_off_v1_;
extern UNCORK_PER_MODULE_ __thread struct uncork_thread_ *uncork_thread_v1_;
/* NOLINTBEGIN(misc-definitions-in-headers) */
UNCORK_PER_MODULE_ int uncork_is_off_v1_;
UNCORK_PER_MODULE_ __thread struct uncork_thread_ *uncork_thread_v1_;
/* NOLINTEND(misc-definitions-in-headers) */

static inline uint64_t uncork_now_(int clock)
{
    struct uncork_time_ now = {0, 0};
    uncork_clock_(clock, &now);
    return (uint64_t)now.seconds * 1000000000U + (uint64_t)now.nanoseconds;
}

static inline int uncork_open_(const char *path)
{
    return (int)uncork_syscall_(SYS_openat, UNCORK_AT_FDCWD_, path, UNCORK_OPEN_FLAGS_);
}

static inline long uncork_fcntl_(int fd, int command, void *argument)
{
#ifdef SYS_fcntl64
    return uncork_syscall_(SYS_fcntl64, fd, command, argument);
#else
    return uncork_syscall_(SYS_fcntl, fd, command, argument);
#endif
}

/* Returns the type of the lock that is then, or was, on a slot's byte; or -1. Never waits. */
static inline int uncork_lock_(int fd, int command, int type, uint32_t slot)
{
    struct {
        short type, whence;
        int64_t start, length;
        int32_t pid;
    } lock = {(short)type, 0, slot, 1, 0};
    return uncork_fcntl_(fd, command, &lock) < 0 ? -1 : lock.type;
}

static inline void *uncork_map_(int fd, size_t size, uint64_t offset)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
    if (memory == MAP_FAILED)
        return NULL;
    uncork_syscall_(SYS_madvise, memory, size, UNCORK_MADV_DONTFORK_);
    return memory;
}

/* Opened for reading too, a pipe raises no SIGPIPE. Returns whether uncork is still there. */
static inline int uncork_ring_doorbell_(const struct uncork_channel *channel)
{
    struct stat status;
    if (stat(channel->doorbell, &status) < 0 || status.st_ino != channel->doorbell_inode)
        return 0;
    int fd = uncork_open_(channel->doorbell);
    uncork_syscall_(SYS_write, fd, "", (size_t)1);
    uncork_syscall_(SYS_close, fd);
    return fd >= 0;
}

static inline uint32_t uncork_event_id_(int fd)
{
    uint64_t id = 0;
    return ioctl(fd, _IOR('$', 7, uint64_t *), &id) < 0 ? 0 : (uint32_t)id;
}

static inline void uncork_open_counters_(struct uncork_thread_ *thread, struct uncork_slot *slot)
{
    const struct uncork_channel *channel = thread->channel;
    uint32_t leader = 0;
    for (uint32_t i = 0; i < channel->counter_count; i++) {
        leader = channel->group_sizes[i] ? i : leader;
        slot->counters[i].fd = (int32_t)uncork_syscall_(
            SYS_perf_event_open, channel->attrs[i], 0, -1,
            leader == i ? -1 : slot->counters[leader].fd, (long)UNCORK_PERF_FLAG_FD_CLOEXEC_);
        slot->counters[i].id = uncork_event_id_(slot->counters[i].fd);
        if (channel->user_reads >> i & 1)
            thread->pages[i] = uncork_map_page_(slot->counters[i].fd);
        if (i + 1 == leader + channel->group_sizes[leader])
            ioctl(slot->counters[leader].fd, _IO('$', 0), 0); /* enable */
    }
}

/* The program may have closed the descriptor, and have a socket of its own under that number. */
static inline int uncork_has_counter_(const struct uncork_slot *slot, uint32_t i)
{
    return slot->counters[i].id && uncork_event_id_(slot->counters[i].fd) == slot->counters[i].id;
}

static inline void uncork_read_group_(const struct uncork_thread_ *thread, uint32_t first,
                                      uint64_t *words)
{
    uint32_t size = thread->channel->group_sizes[first];
    uint32_t done = 0;
    while (
        done < size && thread->pages[first + done] &&
        uncork_read_page_(thread->pages[first + done], words + 3 + done, done ? NULL : words + 1))
        done++;
    words[0] = done == size ? size : 0;
    if (done < size && uncork_has_counter_(thread->slot, first))
        uncork_syscall_(SYS_read, thread->slot->counters[first].fd, words,
                        (3 + size) * sizeof *words);
}

/* Software events come first, and always take system calls. An end goes backwards, so that the
 * hardware counts none of those. */
static inline uint64_t *uncork_read_counters_(const struct uncork_thread_ *thread, int kind,
                                              uint64_t *words)
{
    const struct uncork_channel *channel = thread->channel;
    uint64_t *starts[UNCORK_COUNTER_LIMIT];
    uint32_t count = channel->counter_count;
    for (uint32_t i = 0; i < count; i++) {
        starts[i] = words;
        words += channel->group_sizes[i] ? 3 + channel->group_sizes[i] : 0;
    }
    for (uint32_t step = 0; step < count; step++) {
        uint32_t i = kind == UNCORK_END ? count - 1 - step : step;
        if (channel->group_sizes[i])
            uncork_read_group_(thread, i, starts[i]);
    }
    return words;
}

/* Joins the slot that this thread has through another module, or else claims a free one. The lock
 * lasts for as long as the ring stays mapped, which is how uncork knows that a slot is in use. */
static inline struct uncork_slot *uncork_take_slot_(struct uncork_thread_ *thread, int fd,
                                                    struct uncork_slot *slots)
{
    int32_t tid = (int32_t)uncork_syscall_(SYS_gettid);
    uint32_t count = thread->channel->slot_count;
    struct stat status;
    uint32_t space = stat("/proc/self/ns/pid", &status) < 0 ? 0 : (uint32_t)status.st_ino;
    for (uint32_t i = 0; i < count; i++)
        if (__atomic_load_n(&slots[i].tid, __ATOMIC_ACQUIRE) == tid &&
            (slots[i].pid_namespace == space || !slots[i].pid_namespace) &&
            uncork_lock_(fd, UNCORK_F_OFD_GETLK_, UNCORK_F_WRLCK_, i) == UNCORK_F_RDLCK_ &&
            uncork_lock_(fd, UNCORK_F_OFD_SETLK_, UNCORK_F_RDLCK_, i) >= 0)
            return &slots[i];
    for (uint32_t i = 0; i < count; i++) {
        if (__atomic_load_n(&slots[i].tid, __ATOMIC_ACQUIRE) ||
            uncork_lock_(fd, UNCORK_F_OFD_SETLK_, UNCORK_F_WRLCK_, i) < 0)
            continue;
        int is_free = !__atomic_load_n(&slots[i].tid, __ATOMIC_ACQUIRE);
        if (is_free) {
            slots[i].pid = (int32_t)uncork_syscall_(SYS_getpid);
            slots[i].pid_namespace = space;
            __atomic_store_n(&slots[i].tid, tid, __ATOMIC_RELEASE);
            uncork_open_counters_(thread, &slots[i]);
            thread->has_counters = 1;
        }
        uncork_lock_(fd, UNCORK_F_OFD_SETLK_, is_free ? UNCORK_F_RDLCK_ : UNCORK_F_UNLCK_, i);
        if (is_free)
            return &slots[i];
    }
    thread->channel->was_full = 1;
    return NULL;
}

static inline void uncork_leave_(void *unused)
{
    struct uncork_thread_ *thread = uncork_thread_v1_;
    (void)unused;
    if (!thread)
        return;
    for (uint32_t i = 0; thread->has_counters && i < thread->channel->counter_count; i++) {
        if (thread->pages[i])
            munmap(thread->pages[i], sizeof *thread->pages[i]);
        if (uncork_has_counter_(thread->slot, i))
            uncork_syscall_(SYS_close, thread->slot->counters[i].fd);
    }
    if (thread->ring)
        munmap(thread->ring, thread->ring_size + UNCORK_RING_SLACK);
    if (thread->channel)
        munmap(thread->channel, thread->table_size);
    munmap(thread, sizeof *thread);
    uncork_thread_v1_ = NULL;
}

static inline void uncork_join_(struct uncork_thread_ *thread, int fd)
{
    struct uncork_channel start;
    long seals = uncork_fcntl_(fd, UNCORK_F_GET_SEALS_, NULL);
    if (seals < 0 || !(seals & UNCORK_F_SEAL_SHRINK_) ||
        uncork_syscall_(SYS_read, fd, &start, sizeof start) != (long)sizeof start ||
        start.magic != UNCORK_CHANNEL_MAGIC || start.version != UNCORK_CHANNEL_VERSION)
        return;
    thread->table_size = start.rings_offset;
    thread->ring_size = start.ring_size;
    thread->channel = (struct uncork_channel *)uncork_map_(fd, thread->table_size, 0);
    if (!thread->channel)
        return;
    struct uncork_slot *slots =
        (struct uncork_slot *)(void *)((char *)thread->channel + UNCORK_SLOTS_OFFSET);
    uint32_t span = thread->ring_size + UNCORK_RING_SLACK;
    thread->slot = uncork_take_slot_(thread, fd, slots);
    if (thread->slot)
        thread->ring = (unsigned char *)uncork_map_(
            fd, span, thread->table_size + (uint64_t)(thread->slot - slots) * span);
    uncork_now_(start.clock); /* its first use faults, which no region should pay for */
    uncork_ring_doorbell_(thread->channel);
}

static inline struct uncork_thread_ *uncork_enter_(void)
{
    struct uncork_thread_ *thread = uncork_thread_v1_;
    if (thread && thread->has_tried)
        return thread;
    const char *path = getauxval(AT_SECURE) ? NULL : getenv(UNCORK_CHANNEL_VARIABLE);
    if (path && !thread) {
        void *page = mmap(NULL, sizeof *thread, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | UNCORK_MAP_ANONYMOUS_, -1, 0);
        if (page != MAP_FAILED &&
            uncork_syscall_(SYS_madvise, page, sizeof *thread, UNCORK_MADV_WIPEONFORK_) == 0)
            thread = uncork_thread_v1_ = (struct uncork_thread_ *)page;
        /* The first thread keeps its slot to the very end, for static destructors. */
        if (thread && uncork_at_thread_exit_ &&
            uncork_syscall_(SYS_gettid) != uncork_syscall_(SYS_getpid))
            uncork_at_thread_exit_(uncork_leave_, NULL, &uncork_is_off_v1_);
    }
    if (!path || !thread) {
        __atomic_store_n(&uncork_is_off_v1_, 1, __ATOMIC_RELAXED);
        return NULL;
    }
    thread->has_tried = 1;
    int fd = uncork_open_(path);
    if (fd >= 0) {
        uncork_join_(thread, fd);
        uncork_syscall_(SYS_close, fd);
    }
    return thread;
}

/* A call is left out whole or not at all: beginnings stop while there is still room for ends. */
static inline int uncork_has_room_(const struct uncork_thread_ *thread, int kind)
{
    struct uncork_slot *slot = thread->slot;
    uint32_t room =
        thread->ring_size / 8 * 7 - (slot->head - __atomic_load_n(&slot->tail, __ATOMIC_ACQUIRE));
    if (kind == UNCORK_BEGIN && (slot->skipping || room < 2 * UNCORK_RING_SLACK)) {
        slot->skipping++;
        slot->lost++;
        return 0;
    }
    if (kind == UNCORK_END && slot->skipping) {
        slot->skipping--;
        return 0;
    }
    return room >= UNCORK_RING_SLACK;
}

static inline void uncork_write_(struct uncork_thread_ *thread, int kind, const char *name)
{
    uint32_t head = thread->slot->head;
    uint32_t at = head & (thread->ring_size - 1);
    /* Mapped ahead in bulk, the ring adds no page faults to a region's count. */
    if (thread->populated != head / UNCORK_RING_SLACK + 1) {
        thread->populated = head / UNCORK_RING_SLACK + 1;
        uncork_syscall_(SYS_madvise, thread->ring + (at - at % UNCORK_RING_SLACK),
                        (size_t)UNCORK_RING_SLACK + 1024, UNCORK_MADV_POPULATE_WRITE_);
    }

    struct uncork_entry *entry = (struct uncork_entry *)(void *)(thread->ring + at);
    if (kind != UNCORK_BEGIN)
        entry->time = uncork_now_(thread->channel->clock);
    char *text = (char *)uncork_read_counters_(thread, kind, (uint64_t *)(void *)(entry + 1));
    size_t length = 0;
    for (; name && length <= UNCORK_NAME_LIMIT && name[length]; length++)
        text[length] = name[length];
    uint32_t size = (uint32_t)(text + length - (char *)entry + 7) & ~7U;
    entry->size = (uint16_t)size;
    entry->kind = (uint8_t)kind;
    entry->name_size = (uint8_t)length;
    if (kind == UNCORK_BEGIN)
        entry->time = uncork_now_(thread->channel->clock);
    __atomic_store_n(&thread->slot->head, head + size, __ATOMIC_RELEASE);
    if ((head ^ (head + size)) >= thread->ring_size / 32)
        uncork_ring_doorbell_(thread->channel);
}

/* An uncork that let the time run out is not waited for again until it has moved. */
static inline void uncork_await_(struct uncork_thread_ *thread)
{
    struct uncork_slot *slot = thread->slot;
    uint32_t tail = __atomic_load_n(&slot->tail, __ATOMIC_ACQUIRE);
    if ((thread->was_ignored && tail == thread->ignored_at) ||
        !uncork_ring_doorbell_(thread->channel))
        return;
    uint64_t deadline = uncork_now_(1 /* CLOCK_MONOTONIC */) + 250000000U;
    while (tail != slot->head && uncork_now_(1) < deadline) {
        struct uncork_time_ step = {0, 10000000};
        uncork_syscall_(SYS_futex, &slot->tail, UNCORK_FUTEX_WAIT_, tail, &step);
        tail = __atomic_load_n(&slot->tail, __ATOMIC_ACQUIRE);
    }
    thread->was_ignored = tail != slot->head;
    thread->ignored_at = tail;
}

static __attribute__((noinline, unused)) void uncork_mark_(int kind, const char *name)
{
    int saved_errno = errno;
    struct uncork_thread_ *thread = uncork_enter_();
    if (thread && thread->ring && (kind > UNCORK_END || thread->channel->wants_regions) &&
        uncork_has_room_(thread, kind)) {
        uncork_write_(thread, kind, name);
        if (kind > UNCORK_END)
            uncork_await_(thread);
    }
    errno = saved_errno;
}

#ifdef __cplusplus
}
#endif

#endif
