/* The children of running processes, their children, and so on. */
#pragma once

#include "host/threads.h"

/* Appends those that `pids` lacks, each after its parent. uncork and its own are left out. */
void add_descendants(const struct host *host, pid_vec *pids);
