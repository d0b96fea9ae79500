#include "symbols/demangle.h"

#include "base/guarded_call.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* A name can refer to its own parts, and so double in length with every few bytes. */
#define LENGTH_LIMIT 65536

struct spelling {
    char text[LENGTH_LIMIT];
    size_t length;
    jmp_buf too_long;
};

static void spell(const char *piece, size_t size, void *context)
{
    struct spelling *spelling = context;
    if (size > LENGTH_LIMIT - spelling->length)
        longjmp(spelling->too_long, 1);
    memcpy(spelling->text + spelling->length, piece, size);
    spelling->length += size;
}

static char *demangle_with(__typeof__(rust_demangle_callback) *demangler, const char *mangled)
{
    struct spelling spelling;
    spelling.length = 0;
    if (setjmp(spelling.too_long))
        return NULL;
    if (!demangler(mangled, DMGL_AUTO, spell, &spelling))
        return NULL;
    return xmemdup(spelling.text, spelling.length, spelling.length + 1);
}

/* This one cannot be stopped part way. */
static char *demangle_d(const char *mangled)
{
    guarded_call_begin("libiberty", "the name of a D function");
    char *plain = cplus_demangle(mangled, DMGL_DLANG);
    guarded_call_end();
    return plain;
}

bool may_be_mangled(const char *name)
{
    return name[0] == '_' && name[1] && strchr("ZRD", name[1]);
}

char *demangle(const char *name)
{
    if (!may_be_mangled(name))
        return NULL;
    /* A version, or "@plt", follows the mangled part. */
    const char *suffix = strchrnul(name, '@');
    char *mangled = xstrndup(name, (size_t)(suffix - name));
    /* Rust's older names are valid in C++ too, so it has the first try. */
    char *plain = name[1] == 'D' ? demangle_d(mangled)
                                 : demangle_with(rust_demangle_callback, mangled)
                                       ?: demangle_with(cplus_demangle_v3_callback, mangled);
    char *whole = plain ? concat(plain, suffix, NULL) : NULL;
    free(plain);
    free(mangled);
    return whole;
}
