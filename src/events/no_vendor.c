/* Takes the place of vendor.c in a build without libpfm4. */
#include "events/vendor.h"

bool vendor_encode(const char *name, struct vendor_encoding *encoding)
{
    return false;
}

void vendor_list(vendor_visitor *visit, void *context)
{
}

const char *vendor_names_lack(void)
{
    return "a build of uncork with libpfm4";
}
