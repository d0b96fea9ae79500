#include "session/hybrid.h"

#include "base/text.h"

/* A recording does not say which PMUs are cores, but the kernel's drivers name them so. */
static bool names_core_pmu(const char *name)
{
    return starts_with(name, "cpu_") || starts_with(name, "armv") || starts_with(name, "apple_");
}

char *hybrid_common_name(const char *name)
{
    const char *opening = strchr(name, '/');
    const char *closing = strrchr(name, '/');
    if (!names_core_pmu(name) || opening == closing)
        return NULL;
    const char *modifiers = closing + 1 + (closing[1] == ':');
    return xasprintf("%.*s%s%s", (int)(closing - opening - 1), opening + 1, *modifiers ? ":" : "",
                     modifiers);
}
