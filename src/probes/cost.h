/* What a probe costs the program. That is from under a microsecond to over ten, depending on the
 * processor, the kernel and any hypervisor, so uncork times it on functions of its own. */
#pragma once

#include "base/common.h"

/* In nanoseconds; 0 if it cannot be measured. */
struct hit_costs {
    uint64_t on_push, elsewhere;
};

/* Only the first call measures, which for uprobes can take a tenth of a second. */
struct hit_costs probe_hit_costs(bool uses_uprobes);
