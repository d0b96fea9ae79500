#include "sources/heap/channel.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "host/namespaces.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

bool heap_channel_open(struct heap_channel *channel, clockid_t clock, struct error *error)
{
    struct heap_shared *shared = MAP_FAILED;
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    *channel = (struct heap_channel){.clock = clock};
    /* It applies even to a memfd. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof *shared)
        return fail(error, "--heap needs 'ulimit -f' to allow %s",
                    format_size(sizeof *shared).text);

    int fd = memfd_create("uncork-heap-rings", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* The seal keeps either side from truncating the file under the other's mapping. */
    if (fd >= 0 && ftruncate(fd, sizeof *shared) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED) {
        close_fd(&fd);
        return fail_errno(error, "cannot make the rings of --heap");
    }
    channel->fd = fd;
    channel->shared = shared;
    shared->magic = HEAP_CHANNEL_MAGIC;
    shared->clock = clock;
    /* So that a run which is appended to a file has other ids than the earlier ones. */
    shared->next_id = clock_ns(CLOCK_REALTIME);
    if (readlink("/proc/self/ns/pid", shared->pid_namespace, sizeof shared->pid_namespace - 1) < 0)
        *shared->pid_namespace = 0;
    return true;
}

static bool is_sound(const struct heap_entry *entry, uint64_t available)
{
    size_t least = sizeof *entry + (entry->kind >= HEAP_ENTRY_UNMAP ? sizeof(struct heap_call) : 0);
    return entry->kind < HEAP_ENTRY_KINDS && entry->size >= least && entry->size % 8 == 0 &&
           entry->size <= MIN(available, HEAP_ENTRY_LIMIT) && entry->pid > 0 && entry->tid > 0;
}

struct drain {
    uint64_t began_at, earliest; /* on the clock as uncork reads it */
    heap_entry_handler *handle;
    void *context;
};

/* An entry that is newer than the drain waits for the next. Otherwise a block's free could be seen
 * before its allocation, in a ring that was visited earlier. */
static void drain_ring(struct heap_channel *channel, size_t number, const struct drain *drain)
{
    struct heap_ring *ring = &channel->shared->rings[number];
    uint64_t *tail = &channel->tails[number];
    uint64_t head = ring->head;
    uint64_t now = head == *tail ? 0 : clock_ns(channel->clock);
    while (*tail != head) {
        const uint8_t *place = channel->shared->data[number] + *tail % HEAP_RING_SIZE;
        struct heap_entry entry;
        memcpy(&entry, place, sizeof entry);
        if (head - *tail > HEAP_RING_SIZE || !is_sound(&entry, head - *tail)) {
            channel->damaged_entries++;
            *tail = head;
            break;
        }
        if (entry.time > drain->began_at && entry.time <= now)
            break;
        /* A process in a time namespace reads another clock. */
        if (entry.time > now || entry.time < drain->earliest)
            entry.time = drain->began_at;
        entry.time -= time_namespace_offset(0, channel->clock);
        drain->handle(drain->context, &entry, (struct bytes){.data = place, .size = entry.size});
        /* Copying full rings can take long on a busy machine. */
        if ((*tail + entry.size) / MIB != *tail / MIB)
            channel->shared->heartbeat++;
        *tail += entry.size;
    }
}

/* A thread that was killed while it wrote has published nothing. */
static void take_back_from_dead(struct heap_channel *channel, size_t number)
{
    struct heap_ring *ring = &channel->shared->rings[number];
    int32_t writer = ring->writer;
    if (writer && writer == channel->writers[number] &&
        (writer < 0 || (kill(writer, 0) < 0 && errno == ESRCH)))
        atomic_compare_exchange_strong(&ring->writer, &writer, 0);
    channel->writers[number] = writer;
}

void heap_channel_drain(struct heap_channel *channel, heap_entry_handler *handle, void *context)
{
    struct drain drain = {.began_at = clock_ns(channel->clock),
                          .earliest = channel->drained_at - MIN(channel->drained_at, NS_PER_S),
                          .handle = handle,
                          .context = context};
    for (size_t number = 0; number < HEAP_RING_COUNT; number++) {
        drain_ring(channel, number, &drain);
        take_back_from_dead(channel, number);
    }
    channel->drained_at = drain.began_at;
}

void heap_channel_make_room(struct heap_channel *channel)
{
    for (size_t number = 0; number < HEAP_RING_COUNT; number++)
        channel->shared->rings[number].tail = channel->tails[number];
}

void heap_channel_close(struct heap_channel *channel)
{
    if (!channel->shared)
        return;
    munmap(channel->shared, sizeof *channel->shared);
    close(channel->fd);
    channel->shared = NULL;
}
