#include "base/shortage.h"

#include <errno.h>
#include <stdatomic.h>

static atomic_int latest;

int shortage_watch(int result)
{
    if (result < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EIO))
        latest = errno;
    return result;
}

int shortage_take(void)
{
    return atomic_exchange(&latest, 0);
}
