#include "host/sockets.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>

#define READING_TIME_LIMIT (20 * NS_PER_MS)
#define READ_SIZE (64 * KIB)

enum { FIELD_LOCAL = 1, FIELD_REMOTE, FIELD_STATE, FIELD_INODE = 9, FIELD_COUNT };

struct endpoint {
    char host[INET6_ADDRSTRLEN];
    unsigned port;
};

struct listed_socket {
    struct endpoint local, remote;
    uint64_t inode;
};

/* An address is given as 32-bit words in hexadecimal, each as it lies in memory. */
static struct endpoint parse_endpoint(const char *text)
{
    struct in6_addr address = {0};
    size_t words = MIN(strcspn(text, ":") / 8, COUNT_OF(address.s6_addr32));
    for (size_t i = 0; i < words; i++) {
        char digits[9] = "";
        address.s6_addr32[i] = (uint32_t)strtoul(memcpy(digits, text + 8 * i, 8), NULL, 16);
    }
    const char *colon = strchr(text, ':');
    struct endpoint endpoint = {.port = colon ? (unsigned)strtoul(colon + 1, NULL, 16) : 0};
    bool is_mapped = words > 1 && IN6_IS_ADDR_V4MAPPED(&address);
    inet_ntop(words > 1 && !is_mapped ? AF_INET6 : AF_INET, &address.s6_addr32[is_mapped ? 3 : 0],
              endpoint.host, sizeof endpoint.host);
    return endpoint;
}

/* A client's port is left out, or each of a server's connections would be a row of its own. */
static const char *describe(struct arena *arena, const struct listed_socket *socket,
                            const struct map *listening_ports)
{
    const struct endpoint *remote = &socket->remote;
    if (!remote->port)
        return arena_printf(arena, "on port %u", socket->local.port);
    if (map_get(listening_ports, socket->local.port).number)
        return arena_printf(arena, "from %s on port %u", remote->host, socket->local.port);
    return arena_printf(arena, strchr(remote->host, ':') ? "[%s]:%u" : "%s:%u", remote->host,
                        remote->port);
}

static char *read_start_of_table(const struct host *host, pid_t pid, const char *protocol)
{
    uint64_t deadline = monotonic_ns() + READING_TIME_LIMIT;
    int fd = host_open(host, O_RDONLY, "/proc/%d/net/%s", pid, protocol);
    byte_vec text = {0};
    for (ssize_t got = 1; fd >= 0 && got > 0 && monotonic_ns() < deadline;) {
        vec_reserve(&text, READ_SIZE);
        got = read_some(fd, text.items + text.count, READ_SIZE);
        text.count += (size_t)MAX(got, 0);
    }
    close_fd(&fd);
    vec_push(&text, 0);
    return (char *)text.items;
}

void socket_table_read(struct socket_table *table, const struct host *host, pid_t pid,
                       const char *protocol)
{
    VEC(struct listed_socket) sockets = {0};
    struct map listening_ports = {0};
    char *text = read_start_of_table(host, pid, protocol);
    for (char *lines = text, *line; (line = next_item(&lines, "\n"));) {
        const char *fields[FIELD_COUNT];
        size_t count = 0;
        while (count < FIELD_COUNT && (fields[count] = next_item(&line, " ")))
            count++;
        uint64_t inode;
        if (count < FIELD_COUNT || !parse_u64(fields[FIELD_INODE], &inode) || !inode)
            continue;
        vec_push(&sockets, (struct listed_socket){.local = parse_endpoint(fields[FIELD_LOCAL]),
                                                  .remote = parse_endpoint(fields[FIELD_REMOTE]),
                                                  .inode = inode});
        if (strtoul(fields[FIELD_STATE], NULL, 16) == TCP_LISTEN)
            map_put_number(&listening_ports, vec_last(&sockets).local.port, 1);
    }
    socket_table_free(table);
    vec_for_each (socket, &sockets)
        map_put_pointer(&table->texts, socket->inode,
                        describe(&table->arena, socket, &listening_ports));
    map_free(&listening_ports);
    vec_free(&sockets);
    free(text);
}

const char *socket_table_describe(const struct socket_table *table, uint64_t inode)
{
    return map_get(&table->texts, inode).pointer;
}

void socket_table_free(struct socket_table *table)
{
    map_free(&table->texts);
    arena_free(&table->arena);
}

uint64_t unix_socket_peer(uint64_t inode)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } question = {.header = {.nlmsg_len = sizeof question,
                             .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                             .nlmsg_flags = NLM_F_REQUEST},
                  .body = {.sdiag_family = AF_UNIX,
                           .udiag_states = UINT32_MAX,
                           .udiag_ino = (uint32_t)inode,
                           .udiag_show = UDIAG_SHOW_PEER,
                           .udiag_cookie = {UINT32_MAX, UINT32_MAX}}};
    /* What was asked for comes before the attributes that every answer has. */
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        struct rtattr attribute;
        uint32_t peer;
    } answer;
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    bool has_peer = fd >= 0 && write_all(fd, &question, sizeof question) &&
                    read_some(fd, &answer, sizeof answer) == sizeof answer &&
                    answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                    answer.attribute.rta_type == UNIX_DIAG_PEER;
    close_fd(&fd);
    return has_peer ? answer.peer : 0;
}
