/* The sockets of a process's network namespace, by their inodes. */
#pragma once

#include "base/map.h"
#include "host/host.h"

#include <sys/types.h>

/* A zeroed one is empty. */
struct socket_table {
    struct map texts; /* by inode */
    struct arena arena;
};

/* Replaces its content with the internet sockets of one protocol, as procfs names it: "tcp6". The
 * kernel walks a table of all connections for this, which takes a millisecond or more. Of very
 * many, the later ones are left out. */
void socket_table_read(struct socket_table *table, const struct host *host, pid_t pid,
                       const char *protocol);
/* "10.0.0.7:5432" for a connection that the process made, "from 10.0.0.7 on port 80" for one that
 * it accepted, and "on port 80" for a socket without a peer. NULL if it is not listed. */
const char *socket_table_describe(const struct socket_table *table, uint64_t inode);
void socket_table_free(struct socket_table *table);

/* The inode at the other end of a Unix socket of this network namespace, or 0. */
uint64_t unix_socket_peer(uint64_t inode);
