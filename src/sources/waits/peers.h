/* Finds what is at the other end of a pipe or a socket. That is slow, so it keeps what it has
 * found, and spends only a small part of the time on new questions. */
#pragma once

#include "host/sockets.h"
#include "sources/waits/watched_threads.h"

enum { PROTOCOL_COUNT = 4 };

/* A zeroed one is ready, once the first two are set. */
struct peers {
    const struct host *host;
    const struct watched_threads *threads;

    struct socket_table sockets[PROTOCOL_COUNT];
    struct map ends; /* inode and direction -> struct other_end */
    struct arena arena;
    uint64_t paid_until; /* on the monotonic clock */
};

struct open_file {
    pid_t pid, tid;
    int fd;
    uint64_t inode;
    bool is_written; /* and not read */
};

/* These return 0 and NULL if they cannot tell. */
pid_t peers_of_pipe(struct peers *peers, const struct open_file *pipe);
pid_t peers_of_unix_socket(struct peers *peers, const struct open_file *socket);
/* As socket_table_describe(). The protocol is as the kernel names it for a socket: "TCPv6". */
const char *peers_of_internet_socket(struct peers *peers, const struct open_file *socket,
                                     const char *protocol);
void peers_free(struct peers *peers);
