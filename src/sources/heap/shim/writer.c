#include "sources/heap/shim/writer.h"

#include "base/clock.h"
#include "sources/heap/shim/interpreter.h"
#include "sources/heap/shim/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/uio.h>

/* If uncork makes no room for so long, it has stalled or died. */
#define PATIENCE NS_PER_S
#define NAP_NS (200 * NS_PER_US)
/* A free that is lost would look like a leak, so allocations leave this much of each ring. */
#define ROOM_FOR_FREES (HEAP_RING_SIZE / 4)
/* Further than this from the top of its thread's stack, code runs on a stack of its own. */
#define LARGEST_STACK (8 * MIB)
#define OTHER_STACK_COPY (64 * KIB)
#define SMALLEST_PAGE (4 * KIB)
#define DRAINS_TO_FIND_INTERPRETER 3

struct identity {
    int32_t pid, tid; /* as uncork sees them; 0 if that cannot be known */
    int32_t own_pid;  /* as the process does */
    uintptr_t stack_top;
};

static struct heap_shared *channel;
static bool has_tried;
static int32_t *process_id;                      /* in a page that any kind of fork leaves zeroed */
static _Atomic uint64_t stalled_at = UINT64_MAX; /* the heartbeat that was waited for in vain */
static PER_THREAD struct identity known_identity;
static PER_THREAD unsigned last_ring;

static const char *channel_path(void)
{
    return strchrnul(getenv(HEAP_CHANNEL_VARIABLE) ?: "", '/');
}

static void attach(void)
{
    inherit_forbidden_calls();
    int fd = (int)own_syscall(SYS_openat, AT_FDCWD, channel_path(), CHANNEL_FLAGS);
    if (fd < 0)
        return;
    /* Long after uncork has died, the path may lead to a file of another process. */
    uint64_t magic = 0;
    own_syscall(SYS_pread64, fd, &magic, sizeof magic);
    if (magic == HEAP_CHANNEL_MAGIC)
        process_id = map_directly(sizeof *process_id, PRIVATE_MEMORY, -1);
    if (process_id &&
        own_syscall(SYS_madvise, process_id, sizeof *process_id, MADV_WIPEONFORK) == 0)
        channel = map_directly(sizeof *channel, MAP_SHARED, fd);
    if (channel)
        own_syscall(SYS_madvise, channel, sizeof *channel, MADV_DONTDUMP);
    own_syscall(SYS_close, fd);
}

/* The first call comes before there are threads, since starting one allocates. */
struct heap_shared *writer_channel(void)
{
    if (!has_tried && environ) {
        int kept_errno = errno;
        has_tried = true;
        attach();
        errno = kept_errno;
    }
    bool is_open = channel && channel->state != HEAP_CLOSED && forbidden_calls != STRICT_MODE;
    return is_open ? channel : NULL;
}

static bool read_link(const char *path, char *text, size_t size)
{
    long length = own_syscall(SYS_readlinkat, AT_FDCWD, path, text, size - 1);
    text[MAX(length, 0)] = 0;
    return length > 0;
}

/* In another pid namespace, procfs tells the ids that uncork knows, if it is still uncork's. */
static void translate(struct identity *identity)
{
    char text[sizeof channel->pid_namespace];
    if (!read_link("/proc/self/ns/pid", text, sizeof text) ||
        strncmp(text, channel->pid_namespace, sizeof text) == 0)
        return;
    char *rest = text;
    bool is_known = own_syscall(SYS_faccessat, AT_FDCWD, channel_path(), R_OK) == 0 &&
                    read_link("/proc/thread-self", text, sizeof text);
    identity->pid = is_known ? (int32_t)strtol(text, &rest, 10) : 0;
    identity->tid = is_known ? (int32_t)strtol(rest + strlen("/task/"), NULL, 10) : 0;
}

static struct identity identify(void)
{
    if (LIKELY(*process_id && known_identity.own_pid == *process_id))
        return known_identity;
    int32_t pid = (int32_t)own_syscall(SYS_getpid);
    int32_t tid = (int32_t)own_syscall(SYS_gettid);
    if (pid < 0)
        pid = *process_id;
    if (tid < 0)
        tid = pid;
    /* The C library keeps a thread's descriptor above its stack. A fork does not move either. */
    uintptr_t top = tid == pid ? getauxval(AT_RANDOM) : (uintptr_t)pthread_self();
    struct identity identity = {
        .pid = pid, .tid = tid, .own_pid = pid, .stack_top = known_identity.stack_top ?: top};
    translate(&identity);
    *process_id = *process_id ?: pid;
    /* Otherwise this is the child of a vfork, which has only borrowed the thread's variables. */
    if (*process_id == pid)
        known_identity = identity;
    return identity;
}

static bool has_room(const struct heap_ring *ring, size_t size)
{
    return ring->head - ring->tail <= HEAP_RING_SIZE - size;
}

static struct heap_ring *try_rings(int32_t tid, size_t size)
{
    for (unsigned i = 0; i < HEAP_RING_COUNT; i++) {
        unsigned number = (last_ring + i) % HEAP_RING_COUNT;
        struct heap_ring *ring = &channel->rings[number];
        int32_t nobody = 0;
        if (!has_room(ring, size) || !atomic_compare_exchange_strong(&ring->writer, &nobody, tid))
            continue;
        if (has_room(ring, size)) {
            last_ring = number;
            return ring;
        }
        ring->writer = 0;
    }
    return NULL;
}

static struct heap_ring *take_ring(int32_t tid, size_t size)
{
    uint64_t heartbeat = UINT64_MAX;
    uint64_t deadline = 0;
    struct heap_ring *ring;
    while (!(ring = try_rings(tid, size)) && writer_channel() && channel->heartbeat != stalled_at) {
        uint64_t now = monotonic_ns();
        if (channel->heartbeat != heartbeat) {
            heartbeat = channel->heartbeat;
            deadline = now + PATIENCE;
        }
        if (now > deadline)
            stalled_at = heartbeat;
        own_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS});
    }
    return ring;
}

static size_t size_to_copy(const uint8_t *sp, uintptr_t top)
{
    size_t used = top - (uintptr_t)sp;
    return used <= LARGEST_STACK ? MIN(used, HEAP_STACK_LIMIT) : OTHER_STACK_COPY;
}

/* Only the first thread's stack is known to be memory from `sp` to its top, since the kernel maps
 * nothing else near it. */
static size_t surely_readable(const uint8_t *sp)
{
    size_t used = getauxval(AT_RANDOM) - (uintptr_t)sp;
    return used <= LARGEST_STACK ? used : SMALLEST_PAGE - (uintptr_t)sp % SMALLEST_PAGE;
}

/* The kernel stops where the memory ends, which is not known of a coroutine's stack. */
static size_t copy_stack(uint8_t *to, struct bytes stack, int32_t own_pid)
{
    struct iovec local = {.iov_base = to, .iov_len = stack.size};
    struct iovec remote = {.iov_base = (void *)stack.data, .iov_len = stack.size};
    long size = own_syscall(SYS_process_vm_readv, own_pid, &local, 1, &remote, 1);
    if (size < 0) /* the first thread has ended, and its id leads to no memory */
        size = own_syscall(SYS_process_vm_readv, own_syscall(SYS_gettid), &local, 1, &remote, 1);
    if (size < 0) {
        size = (long)MIN(stack.size, surely_readable(stack.data));
        memcpy(to, stack.data, (size_t)size);
    }
    return (size_t)size / 8 * 8;
}

static bool write_all_parts(enum heap_entry_kind kind, uint64_t id, const struct heap_call *call,
                            const uint8_t *sp)
{
    struct identity self = identify();
    if (!self.pid)
        return false;
    struct bytes stack = {.data = sp, .size = sp ? size_to_copy(sp, self.stack_top) : 0};
    size_t size = sizeof(struct heap_entry) + (call ? sizeof *call : 0);
    bool asks = sp && has_interpreter(channel, self.pid) && channel->heartbeat != stalled_at &&
                !is_forbidden(SYS_futex);
    if (asks) /* so that the same responder serves a CPU each time */
        last_ring = (unsigned)sched_getcpu();
    struct heap_ring *ring = take_ring(self.tid, size + (sp ? stack.size + ROOM_FOR_FREES : 0));
    if (!ring) {
        channel->lost_allocations += sp != NULL;
        channel->lost_frees += kind == HEAP_ENTRY_FREE || (call && call->unmapped.size);
        return false;
    }

    uint64_t head = ring->head;
    uint8_t *place = channel->data[ring - channel->rings] + head % HEAP_RING_SIZE;
    if (call)
        memcpy(place + sizeof(struct heap_entry), call, sizeof *call);
    if (sp)
        size += copy_stack(place + size, stack, self.own_pid);
    struct heap_entry entry = {.size = (uint32_t)size,
                               .kind = kind,
                               .pid = self.pid,
                               .tid = self.tid,
                               .time = clock_ns(channel->clock),
                               .id = id};
    if (asks && !wait_to_be_read(ring, &entry)) {
        stalled_at = channel->heartbeat;
        entry.time++; /* frames that are read late then match no sample */
    }
    memcpy(place, &entry, sizeof entry);
    atomic_store_explicit(&ring->head, head + size, memory_order_release);
    atomic_store_explicit(&ring->writer, 0, memory_order_release);
    return true;
}

bool write_entry(enum heap_entry_kind kind, uint64_t id)
{
    int kept_errno = errno;
    bool is_written = writer_channel() && write_all_parts(kind, id, NULL, NULL);
    errno = kept_errno;
    return is_written;
}

void write_start(uint64_t flags, bool expects_interpreter)
{
    if (!writer_channel())
        return;
    int32_t pid = identify().pid;
    flags |= writer_is_hindered() ? HEAP_START_CONFINED : 0;
    int32_t stale = pid; /* from before an exec */
    atomic_compare_exchange_strong(heap_interpreter_mark(channel, pid), &stale, 0);
    for (int drain = 0; drain < DRAINS_TO_FIND_INTERPRETER; drain++) {
        uint32_t heartbeat = channel->heartbeat;
        if (!write_entry(HEAP_ENTRY_START, flags) || !expects_interpreter)
            return;
        for (uint64_t waited = 0; channel->heartbeat == heartbeat; waited += NS_PER_MS) {
            if (waited >= PATIENCE / 4 || !writer_channel())
                return;
            own_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS});
        }
        if (has_interpreter(channel, pid))
            return;
    }
}

void writer_prepare_for_sandbox(void)
{
    if (writer_channel())
        identify();
}

bool writer_is_hindered(void)
{
    return is_forbidden(SYS_process_vm_readv) || is_forbidden(SYS_getpid) ||
           is_forbidden(SYS_gettid) || is_forbidden(SYS_mmap);
}

bool writer_waits_at_samples(void)
{
    return has_interpreter(channel, known_identity.pid ?: -1);
}

/* In the order of HEAP_REGISTER_MASK. Returns the stack pointer. */
static inline __attribute__((always_inline)) const uint8_t *save_registers(uint64_t *registers)
{
    const uint8_t *sp = NULL;
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbx, (%1); mov %%rbp, 8(%1); mov %%rsp, 16(%1)\n"
                     "lea (%%rip), %0; mov %0, 24(%1)\n"
                     "mov %%r12, 32(%1); mov %%r13, 40(%1); mov %%r14, 48(%1); mov %%r15, 56(%1)\n"
                     "mov %%rsp, %0"
                     : "=&a"(sp)
                     : "r"(registers)
                     : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("stp x19, x20, [%1]; stp x21, x22, [%1, 16]; stp x23, x24, [%1, 32]\n"
                     "stp x25, x26, [%1, 48]; stp x27, x28, [%1, 64]; stp x29, x30, [%1, 80]\n"
                     "adr %0, .; str %0, [%1, 104]\n"
                     "mov %0, sp; str %0, [%1, 96]"
                     : "=&r"(sp)
                     : "r"(registers)
                     : "memory");
#endif
    return sp;
}

/* Its frame stays as it is while the stack is copied. */
__attribute__((noinline)) bool write_call(enum heap_entry_kind kind, uint64_t id,
                                          struct heap_call *call)
{
    int kept_errno = errno;
    const uint8_t *sp = kind < HEAP_ENTRY_ALLOCATE ? NULL : save_registers(call->registers);
    bool is_written = writer_channel() && write_all_parts(kind, id, call, sp);
    errno = kept_errno;
    return is_written;
}
