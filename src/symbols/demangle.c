#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

char *demangle(const char *name)
{
    if (name[0] != '_' || !name[1] || !strchr("ZRD", name[1]))
        return NULL;
    /* A version, or "@plt", follows the mangled part. */
    const char *suffix = strchrnul(name, '@');
    char *mangled = xstrndup(name, (size_t)(suffix - name));
    char *plain = cplus_demangle(mangled, name[1] == 'D' ? DMGL_DLANG : DMGL_AUTO);
    char *whole = plain ? concat(plain, suffix, NULL) : NULL;
    free(plain);
    free(mangled);
    return whole;
}
