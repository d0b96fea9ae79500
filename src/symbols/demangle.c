#include "symbols/demangle.h"

#include "base/guarded_call.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* A name can refer to its own parts, and so double in length with every few bytes. */
#define LENGTH_LIMIT 65536
#define RUST_HASH_DIGITS 16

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

static char *demangle_with(__typeof__(rust_demangle_callback) *demangler, const char *mangled,
                           int options)
{
    struct spelling spelling;
    spelling.length = 0;
    if (setjmp(spelling.too_long))
        return NULL;
    if (!demangler(mangled, DMGL_AUTO | options, spell, &spelling))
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
                                 : demangle_with(rust_demangle_callback, mangled, 0)
                                       ?: demangle_with(cplus_demangle_v3_callback, mangled, 0);
    char *whole = plain ? concat(plain, suffix, NULL) : NULL;
    free(plain);
    free(mangled);
    return whole;
}

const char *rust_hash(const char *mangled)
{
    const char *hash = NULL;
    if (strncmp(mangled, "_ZN", 3) != 0)
        return NULL;
    for (const char *at = mangled; (at = strstr(at, "17h")); at++)
        if (strspn(at + 3, "0123456789abcdef") == RUST_HASH_DIGITS &&
            at[3 + RUST_HASH_DIGITS] == 'E')
            hash = at + 3;
    return hash;
}

char *demangle_with_parameters(const char *name)
{
    if (strncmp(name, "_Z", 2) != 0 || rust_hash(name))
        return NULL;
    char *mangled = xstrndup(name, strcspn(name, ".@"));
    char *plain =
        demangle_with(cplus_demangle_v3_callback, mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    char *whole = plain ? concat(plain, strstr(name, "@plt") ?: "", NULL) : NULL;
    free(plain);
    free(mangled);
    return whole;
}
