#include "symbols/everyday.h"

#include "base/output.h"
#include "base/text.h"
#include "perfdata/heap_log.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <pthread.h>

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(text, prefixes[i]))
            return true;
    return false;
}

bool is_c_library(const char *binary_name)
{
    static const char *const starts[] = {"libc.so",    "libc-2.",  "libm.so",  "libm-2.",
                                         "libpthread", "librt.so", "librt-2.", "libdl",
                                         "ld-linux",   "ld-2.",    "ld-musl",  "libc.musl"};
    return starts_with_any(binary_name, starts, COUNT_OF(starts)) ||
           starts_with(binary_name, "memfd:" HEAP_SHIM_NAME);
}

static void *libm;

static void open_libm(void)
{
    libm = dlopen(LIBM_SO, RTLD_LAZY);
}

/* uncork's own C library serves as the list of such names. A search of libm goes on into libc. */
bool is_libc_function(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_libm);
    return libm && dlsym(libm, name);
}

static const char *after(const char *text, const char *prefix)
{
    return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* glibc has a function for each kind of processor, such as `__strlen_evex` and `__log_fma`. */
static bool drop_processor(char *name)
{
    static const char *const kinds[] = {"_sse",  "_ssse3", "_avx",     "_evex",  "_erms",
                                        "_fma",  "_ia32",  "_generic", "_asimd", "_advsimd",
                                        "_simd", "_sve",   "_mops",    "_a64fx", "_thunderx",
                                        "_emag", "_zva",   "_kunpeng", "_oryon", "_nosimd"};
    for (char *at = name; (at = strchr(at, '_')); at++) {
        if (starts_with_any(at, kinds, COUNT_OF(kinds))) {
            *at = 0;
            return true;
        }
    }
    return false;
}

/* Returns the public name within one of glibc's aliases, or NULL. Changes `alias`. */
static const char *public_name(char *alias, bool may_be_libc)
{
    static const char *const prefixes[] = {"__libc_",    "_IO_new_",  "_IO_",     "__new_",
                                           "__ieee754_", "__isoc99_", "__isoc23_"};
    static const char *const obsolete[][2] = {{"cfree", "free"}, {"llseek", "lseek"}};
    for (size_t i = 0; i < COUNT_OF(obsolete) && may_be_libc; i++)
        if (text_equal(alias, obsolete[i][0]))
            return obsolete[i][1];

    char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(prefixes) && !name; i++)
        name = (char *)after(alias, prefixes[i]);
    may_be_libc |= name != NULL;
    /* `_exit` is not `exit`. */
    if (!name && !starts_with(alias, "__"))
        return NULL;
    name = name ?: alias + strspn(alias, "_");
    may_be_libc |= drop_processor(name);
    return may_be_libc && is_libc_function(name) ? name : NULL;
}

static void replace_all(char *text, const char *old, const char *new)
{
    char *out = strstr(text, old);
    for (const char *in = out; in && (*out = *in);) {
        if (!starts_with(in, old)) {
            in++, out++;
            continue;
        }
        out = mempcpy(out, new, strlen(new));
        in += strlen(old);
        /* The space in "> >" is of no use after a word. */
        in += ends_with(old, ">") && starts_with(in, " >");
    }
}

static void respell_standard_library(char *name)
{
    static const char *const spellings[][2] = {
        {"std::__cxx11::", "std::"},
        {"std::__1::", "std::"},
        {"[abi:cxx11]", ""},
        {"std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
        {"std::basic_string_view<char, std::char_traits<char> >", "std::string_view"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        replace_all(name, spellings[i][0], spellings[i][1]);
}

/* A version is as in "@@GLIBC_2.34" or "@OPENSSL_3.0.0". "@plt" is other code, and stays. */
static bool drop_version(char *name)
{
    char *at = strchr(name, '@');
    if (!at || at == name || ends_with(at, "@plt") || strpbrk(at, " /"))
        return false;
    bool is_glibc = starts_with(at + strspn(at, "@"), "GLIBC_");
    *at = 0;
    return is_glibc;
}

struct everyday_name everyday_name(const char *name, bool may_be_libc)
{
    if (*name != '_' && !strpbrk(name, "@:[") && !may_be_libc)
        return (struct everyday_name){0};
    const char *hidden = after(name, "__GI_");
    char *text = xstrdup(hidden ?: name);
    bool is_libc = drop_version(text) || hidden;
    respell_standard_library(text);

    char *alias = xstrdup(text);
    const char *public = public_name(alias, may_be_libc || is_libc);
    if (public)
        memcpy(text, public, strlen(public) + 1);
    free(alias);
    if (*text && !text_equal(text, name))
        return (struct everyday_name){.text = text, .is_libc = is_libc || public};
    free(text);
    return (struct everyday_name){0};
}

char *everyday_copy(const char *name)
{
    return everyday_name(name, true).text ?: xstrdup(name);
}
