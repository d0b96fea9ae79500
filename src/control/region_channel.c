#include "control/region_channel.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/io.h"
#include "control/region_client.h"
#include "host/namespaces.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <uncork/region/channel.h>

/* The file is sparse: only what threads have written and uncork has yet to read takes memory. */
#define SLOT_COUNT 1024
#define RING_SIZE (32 * MIB)
#define FREEING_STEP MIB
#define RING_SPAN (RING_SIZE + UNCORK_RING_SLACK)
#define TABLE_SIZE ALIGN_UP(UNCORK_SLOTS_OFFSET + SLOT_COUNT * sizeof(struct uncork_slot), 64 * KIB)
#define ENTRY_LIMIT 1024
#define CHECK_INTERVAL (10 * NS_PER_MS)

_Static_assert(sizeof(struct uncork_channel) <= UNCORK_SLOTS_OFFSET, "the slots follow it");
_Static_assert(MARK_NAME_LIMIT == UNCORK_NAME_LIMIT && MARK_COUNTER_LIMIT == UNCORK_COUNTER_LIMIT &&
                   (int)MARK_SNAPSHOT == (int)UNCORK_SNAPSHOT,
               "marks mirror entries");

static struct uncork_slot *slot_at(const struct region_channel *channel, uint32_t index)
{
    return (struct uncork_slot *)((char *)channel->shared + UNCORK_SLOTS_OFFSET) + index;
}

static off_t ring_offset(uint32_t slot)
{
    return (off_t)(TABLE_SIZE + slot * RING_SPAN);
}

/* 'ulimit -f' applies even to a memfd. */
static uint32_t allowed_slots(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    return (uint32_t)MIN(SLOT_COUNT, (MAX(limit.rlim_cur, TABLE_SIZE) - TABLE_SIZE) / RING_SPAN);
}

bool region_channel_open(struct region_channel *channel, bool wants_regions, int clock,
                         struct error *error)
{
    static const struct mark_counters none;
    *channel =
        (struct region_channel){.clock = clock, .slot_count = allowed_slots(), .counters = &none};
    if (!channel->slot_count)
        return fail(error, "'ulimit -f' leaves no room for the channel of regions");

    int ends[2] = {-1, -1};
    struct stat doorbell;
    void *table = MAP_FAILED;
    int memory = memfd_create("uncork-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* The seal keeps either side from truncating the file under the other's mapping. */
    if (memory >= 0 && ftruncate(memory, ring_offset(channel->slot_count)) == 0 &&
        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
        pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 && fstat(ends[0], &doorbell) == 0)
        table = mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (table == MAP_FAILED) {
        close_fd(&memory);
        close_fd(&ends[0]);
        close_fd(&ends[1]);
        return fail_errno(error, "cannot make the channel of regions");
    }
    channel->memory = memory;
    channel->doorbell = ends[0];
    channel->doorbell_input = ends[1];
    channel->shared = table;
    *channel->shared = (struct uncork_channel){.magic = UNCORK_CHANNEL_MAGIC,
                                               .version = UNCORK_CHANNEL_VERSION,
                                               .wants_regions = wants_regions,
                                               .clock = clock,
                                               .slot_count = channel->slot_count,
                                               .rings_offset = TABLE_SIZE,
                                               .ring_size = RING_SIZE,
                                               .doorbell_inode = doorbell.st_ino};
    /* Unlike an inherited descriptor, a path does not disturb programs that ignore it, and still
     * works after a program has closed all its files. */
    snprintf(channel->shared->doorbell, sizeof channel->shared->doorbell, "/proc/%d/fd/%d",
             getpid(), ends[1]);
    snprintf(channel->variable, sizeof channel->variable, UNCORK_CHANNEL_VARIABLE "=/proc/%d/fd/%d",
             getpid(), memory);
    return true;
}

void region_channel_set_counters(struct region_channel *channel,
                                 const struct mark_counters *counters)
{
    channel->counters = counters;
    channel->shared->counter_count = (uint32_t)counters->count;
    for (size_t i = 0; i < counters->count; i++) {
        struct perf_event_attr attr = counters->all[i].attr;
        attr.size = MIN(sizeof attr, sizeof channel->shared->attrs[i]);
        memcpy(channel->shared->attrs[i], &attr, attr.size);
        channel->shared->group_sizes[i] = counters->all[i].group_size;
        channel->shared->user_reads |= (uint32_t)counters->all[i].user_reads << i;
    }
}

static struct region_client client_of(const struct region_channel *channel, uint32_t index,
                                      int32_t tid, const uint8_t *ring)
{
    const struct uncork_slot *slot = slot_at(channel, index);
    struct thread_id id = identify_client((struct slot_claim){.id = {.pid = slot->pid, .tid = tid},
                                                              .pid_namespace = slot->pid_namespace},
                                          channel->memory);
    return (struct region_client){.slot = index,
                                  .pid = id.pid,
                                  .tid = id.tid,
                                  .clock_offset = time_namespace_offset(id.pid, channel->clock),
                                  .ring = ring};
}

static bool add_new_clients(struct region_channel *channel)
{
    bool is_known[SLOT_COUNT] = {0};
    size_t before = channel->clients.count;
    vec_for_each (client, &channel->clients)
        is_known[client->slot] = true;
    for (uint32_t i = 0; i < channel->slot_count; i++) {
        int32_t tid =
            is_known[i] ? 0 : __atomic_load_n(&slot_at(channel, i)->tid, __ATOMIC_ACQUIRE);
        void *ring =
            tid ? mmap(NULL, RING_SPAN, PROT_READ, MAP_SHARED, channel->memory, ring_offset(i))
                : NULL;
        if (ring == MAP_FAILED)
            channel->was_full = true;
        else if (ring)
            vec_push(&channel->clients, client_of(channel, i, tid, ring));
    }
    channel->was_full |= channel->shared->was_full != 0;
    return channel->clients.count > before;
}

static void take_readings(struct cursor *cursor, const struct mark_counters *counters,
                          struct reading *readings)
{
    for (size_t first = 0; first < counters->count; first += counters->all[first].group_size) {
        size_t size = counters->all[first].group_size;
        bool is_whole = cursor_u64(cursor) == size;
        struct reading reading = {.enabled = cursor_u64(cursor)};
        reading.running = cursor_u64(cursor);
        for (size_t i = 0; i < size; i++) {
            reading.value = cursor_u64(cursor);
            readings[first + i] = is_whole ? reading : (struct reading){0};
        }
    }
}

/* Returns the entry's kind, or 0 if it makes no sense. */
static unsigned take_entry(const struct region_channel *channel, struct region_client *client,
                           uint32_t head, mark_handler *handle, void *context)
{
    const uint8_t *start = client->ring + client->tail % RING_SIZE;
    struct uncork_entry entry;
    memcpy(&entry, start, sizeof entry);
    __atomic_signal_fence(__ATOMIC_SEQ_CST); /* what is checked is the copy */
    if (entry.size < sizeof entry || entry.size > MIN(ENTRY_LIMIT, head - client->tail) ||
        entry.size % 8 || !entry.kind)
        return 0;

    struct cursor body = cursor_over(start + sizeof entry, entry.size - sizeof entry);
    struct reading readings[MARK_COUNTER_LIMIT];
    char name[MARK_NAME_LIMIT + 1];
    size_t length = MIN(entry.name_size, MARK_NAME_LIMIT);
    take_readings(&body, channel->counters, readings);
    cursor_copy(&body, name, length);
    name[length] = 0;
    if (body.failed)
        return 0;
    client->tail += entry.size;
    /* Later kinds are skipped. */
    if (entry.kind <= MARK_SNAPSHOT)
        handle(context, &(struct mark){.kind = entry.kind,
                                       .pid = client->pid,
                                       .tid = client->tid,
                                       .time = entry.time - client->clock_offset,
                                       .name = name,
                                       .name_was_cut = entry.name_size > length,
                                       .readings = readings});
    return entry.kind;
}

static void free_memory(const struct region_channel *channel, const struct region_client *client,
                        size_t start, size_t size)
{
    fallocate(channel->memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              ring_offset(client->slot) + (off_t)start, (off_t)size);
}

/* A thread stays an eighth of the ring away from the tail, so it cannot reach what is freed here.
 */
static void hand_back(const struct region_channel *channel, struct region_client *client)
{
    for (; client->tail - client->freed >= FREEING_STEP; client->freed += FREEING_STEP)
        free_memory(channel, client, client->freed % RING_SIZE, FREEING_STEP);
    __atomic_store_n(&slot_at(channel, client->slot)->tail, client->tail, __ATOMIC_RELEASE);
}

static void drain_client(struct region_channel *channel, struct region_client *client,
                         mark_handler *handle, void *context)
{
    struct uncork_slot *slot = slot_at(channel, client->slot);
    uint32_t head = __atomic_load_n(&slot->head, __ATOMIC_ACQUIRE);
    bool is_waiting = false;
    while (client->tail != head) {
        unsigned kind = head - client->tail <= RING_SIZE
                            ? take_entry(channel, client, head, handle, context)
                            : 0;
        if (!kind) {
            channel->damaged_entries++;
            client->tail = head;
            client->freed = head - head % FREEING_STEP;
        }
        is_waiting = kind > MARK_END;
        if (client->tail == head || client->tail - client->freed >= FREEING_STEP)
            hand_back(channel, client);
    }
    if (is_waiting)
        syscall(SYS_futex, &slot->tail, FUTEX_WAKE, 1);
}

static bool is_taken(const struct region_channel *channel, const struct region_client *client)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = client->slot, .l_len = 1};
    return fcntl(channel->memory, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

static void free_slot(const struct region_channel *channel, const struct region_client *client)
{
    struct uncork_slot *slot = slot_at(channel, client->slot);
    free_memory(channel, client, 0, RING_SPAN);
    memset((char *)slot + sizeof slot->tid, 0, sizeof *slot - sizeof slot->tid);
    __atomic_store_n(&slot->tid, 0, __ATOMIC_RELEASE);
}

void region_channel_drain(struct region_channel *channel, bool last, mark_handler *handle,
                          void *context)
{
    char rings[4096];
    bool was_rung = read(channel->doorbell, rings, sizeof rings) > 0;
    /* A new client may be a known thread after an exec, whose old slot must be released first. */
    bool checks = (was_rung && add_new_clients(channel)) ||
                  monotonic_ns() - channel->checked_at >= CHECK_INTERVAL;
    if (checks)
        channel->checked_at = monotonic_ns();

    size_t kept = 0;
    vec_for_each (client, &channel->clients) {
        bool is_gone = checks && !is_taken(channel, client);
        drain_client(channel, client, handle, context);
        if (!is_gone && !last) {
            channel->clients.items[kept++] = *client;
            continue;
        }
        handle(context, &(struct mark){.kind = MARK_GONE,
                                       .pid = client->pid,
                                       .tid = client->tid,
                                       .time = record_clock_ns(channel->clock)});
        channel->lost_calls += slot_at(channel, client->slot)->lost;
        munmap((void *)client->ring, RING_SPAN);
        if (is_gone)
            free_slot(channel, client);
    }
    channel->clients.count = kept;
}

void region_channel_close(struct region_channel *channel)
{
    if (!channel->shared)
        return;
    vec_for_each (client, &channel->clients)
        munmap((void *)client->ring, RING_SPAN);
    vec_free(&channel->clients);
    /* For processes that live on. */
    channel->shared->wants_regions = 0;
    munmap(channel->shared, TABLE_SIZE);
    channel->shared = NULL;
    close(channel->memory);
    close(channel->doorbell);
    close(channel->doorbell_input);
}
