/* The processor vendor's own event names, from libpfm4. Loading that takes longer than all the
 * rest of a short measurement, so it happens on first use; without it there are no such names. */
#pragma once

#include "base/common.h"

struct vendor_encoding {
    uint32_t type;
    uint64_t config, config1, config2;
};

/* Takes perf's spelling, "inst_retired.any_p", and libpfm4's, "skl::INST_RETIRED:ANY_P:c=1". */
bool vendor_encode(const char *name, struct vendor_encoding *encoding);

/* Calls `visit` for each event of this machine. The strings last only for the call. */
typedef void vendor_visitor(void *context, const char *name, const char *description);
void vendor_list(vendor_visitor *visit, void *context);

/* What it would take to have these names, or NULL if they are there. */
const char *vendor_names_lack(void);
