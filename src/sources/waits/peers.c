#include "sources/waits/peers.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Questions may take one part in so many of the time, and a burst of them this much. */
#define TIME_PARTS 100
#define BURST (30 * NS_PER_MS)
#define SEARCH_TIME_LIMIT (3 * NS_PER_MS)
#define RETRY_INTERVAL NS_PER_S
#define ENDS_LIMIT 4096

struct other_end {
    char link[32]; /* as procfs shows it */
    mode_t access; /* that it must have */
    pid_t pid;     /* or 0 */
    int fd;
    uint64_t sought_at;
};

static bool may_ask(const struct peers *peers, uint64_t now)
{
    return peers->paid_until < now + BURST * TIME_PARTS;
}

static void pay(struct peers *peers, uint64_t asked_at)
{
    peers->paid_until = MAX(peers->paid_until, asked_at) + (monotonic_ns() - asked_at) * TIME_PARTS;
}

/* A link's own mode tells whether its descriptor reads or writes. */
static bool is_end(int folder, const char *name, const struct other_end *end)
{
    char link[sizeof end->link] = "";
    struct stat status;
    return readlinkat(folder, name, link, sizeof link - 1) > 0 && text_equal(link, end->link) &&
           fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_mode & end->access;
}

static bool is_still_there(const struct peers *peers, const struct other_end *end)
{
    char name[16];
    snprintf(name, sizeof name, "%d", end->fd);
    int folder = end->pid ? host_open(peers->host, O_PATH, "/proc/%d/fd", end->pid) : -1;
    bool is_there = folder >= 0 && is_end(folder, name, end);
    close_fd(&folder);
    return is_there;
}

static void search_process(const struct peers *peers, pid_t pid, struct other_end *end)
{
    int fd = host_open(peers->host, O_RDONLY | O_DIRECTORY, "/proc/%d/fd", pid);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        close_fd(&fd);
        return;
    }
    for (struct dirent *entry; !end->pid && monotonic_ns() < end->sought_at + SEARCH_TIME_LIMIT &&
                               (entry = readdir(folder));) {
        if (is_end(fd, entry->d_name, end)) {
            end->pid = pid;
            end->fd = (int)strtol(entry->d_name, NULL, 10);
        }
    }
    closedir(folder);
}

/* The two ends were mostly started at about the same time. A later process comes before an earlier
 * one, for a shell holds both ends until it has started it. */
static uint64_t rank_of(pid_t pid, pid_t waiter)
{
    return key_pair(pid > waiter ? 2 * (uint32_t)(pid - waiter) - 1 : 2 * (uint32_t)(waiter - pid),
                    (uint32_t)pid);
}

static void search_nearest(const struct peers *peers, u64_vec *ranks, struct other_end *end)
{
    vec_sort(ranks, compare_u64);
    vec_for_each (rank, ranks)
        if (!end->pid && *rank >> 32 && monotonic_ns() < end->sought_at + SEARCH_TIME_LIMIT)
            search_process(peers, (pid_t)(uint32_t)*rank, end);
    ranks->count = 0;
}

static void search(const struct peers *peers, pid_t waiter, struct other_end *end)
{
    u64_vec ranks = {0};
    map_for_each (entry, &peers->threads->by_tid) {
        const struct watched_thread *thread = entry->value.pointer;
        if (!thread->pid || thread->pid == thread->tid)
            vec_push(&ranks, rank_of(thread->tid, waiter));
    }
    search_nearest(peers, &ranks, end);
    search_process(peers, waiter, end);

    struct listing others = {0};
    if (!end->pid)
        host_list(peers->host, &others, "/proc");
    vec_for_each (name, &others.names) {
        uint64_t pid;
        /* uncork itself holds the ends that the command has inherited. */
        if (parse_u64(*name, &pid) && (pid_t)pid != getpid() &&
            !watched_threads_find(peers->threads, (pid_t)pid))
            vec_push(&ranks, rank_of((pid_t)pid, waiter));
    }
    search_nearest(peers, &ranks, end);
    listing_free(&others);
    vec_free(&ranks);
}

static pid_t find_other_end(struct peers *peers, const struct open_file *file, bool is_socket)
{
    uint64_t key = file->inode << 2 | (uint64_t)is_socket << 1 | file->is_written;
    struct other_end *end = map_get(&peers->ends, key).pointer;
    uint64_t now = monotonic_ns();
    if (end && is_still_there(peers, end))
        return end->pid;
    if ((end && !end->pid && now - end->sought_at < RETRY_INTERVAL) || !may_ask(peers, now))
        return 0;
    if (!end) {
        if (peers->ends.count >= ENDS_LIMIT) {
            map_free(&peers->ends);
            arena_free(&peers->arena);
        }
        end = arena_alloc(&peers->arena, sizeof *end);
        map_put_pointer(&peers->ends, key, end);
    }
    *end = (struct other_end){.access = file->is_written ? S_IRUSR : S_IWUSR, .sought_at = now};
    uint64_t inode = is_socket ? unix_socket_peer(file->inode) : file->inode;
    snprintf(end->link, sizeof end->link, "%s:[%" PRIu64 "]", is_socket ? "socket" : "pipe", inode);
    if (inode)
        search(peers, file->pid, end);
    pay(peers, now);
    return end->pid;
}

pid_t peers_of_pipe(struct peers *peers, const struct open_file *pipe)
{
    return find_other_end(peers, pipe, false);
}

pid_t peers_of_unix_socket(struct peers *peers, const struct open_file *socket)
{
    return find_other_end(peers, socket, true);
}

const char *peers_of_internet_socket(struct peers *peers, const struct open_file *socket,
                                     const char *protocol)
{
    static const struct {
        const char *name, *file;
    } protocols[PROTOCOL_COUNT] = {
        {"TCP", "tcp"}, {"TCPv6", "tcp6"}, {"UDP", "udp"}, {"UDPv6", "udp6"}};
    for (size_t i = 0; i < PROTOCOL_COUNT; i++) {
        struct socket_table *table = &peers->sockets[i];
        uint64_t now = monotonic_ns();
        if (!text_equal(protocols[i].name, protocol))
            continue;
        if (!socket_table_describe(table, socket->inode) && may_ask(peers, now)) {
            socket_table_read(table, peers->host, socket->tid, protocols[i].file);
            pay(peers, now);
        }
        return socket_table_describe(table, socket->inode);
    }
    return NULL;
}

void peers_free(struct peers *peers)
{
    for (size_t i = 0; i < PROTOCOL_COUNT; i++)
        socket_table_free(&peers->sockets[i]);
    map_free(&peers->ends);
    arena_free(&peers->arena);
}
