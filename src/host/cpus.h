/* Sets of CPUs, as the kernel and users write them: "0-3,8". */
#pragma once

#include "base/error.h"
#include "host/host.h"

#define CPU_LIMIT 65536

typedef VEC(int) cpu_set; /* ascending, without repeats */

/* An empty text is an empty set. */
bool cpus_parse(cpu_set *cpus, const char *text, struct error *error);
bool cpus_online(cpu_set *cpus, const struct host *host, struct error *error);
bool cpus_contain(const cpu_set *cpus, int cpu);
