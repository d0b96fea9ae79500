#include "profile/own_code.h"

#include "base/text.h"
#include "symbols/everyday.h"

/* From the least likely to be what the user can change. */
enum owner { OWNER_UNSEEN, OWNER_LIBC, OWNER_SYSTEM, OWNER_LIBRARY, OWNER_PROGRAM };

/* Each list ends with NULL. */
static const char *const library_folders[] = {"/usr/lib", "/lib", "/usr/local/lib", "/nix/store/",
                                              NULL};
static const char *const runtime_binaries[] = {
    "libstdc++", "libc++",  "libgcc_s", "libstd-",   "libpython", "python2",
    "python3",   "libnode", "libjvm",   "libjli",    "libjava.",  "libnio.",
    "libzip.",   "libasan", "libtsan",  "libuncork", NULL};
static const char *const runtime_programs[] = {"node", "nodejs", "python", "java", NULL};
/* Parts of the paths of sources and binaries, and of the names of generated code. */
static const char *const foreign_places[] = {
    "/usr/include/",    "/include/c++/",  "/lib/gcc/",       "/lib/clang/",
    "/rustc/",          "library/core/",  "library/std/",    "library/alloc/",
    "/rust/deps/",      "/rustlib/",      "/.cargo/",        "/pkg/mod/",
    "/go/src/runtime/", "/usr/lib/go",    "/usr/share/go",   "/usr/local/go/",
    "/lib/python",      "/lib64/python",  "/site-packages/", "/dist-packages/",
    "<frozen ",         "/node_modules/", " node:",          "/lib/jvm/",
    " java.",           " jdk.",          " sun.",           NULL};
/* How the paths of a runtime's own modules and classes start. */
static const char *const runtime_sources[] = {"node:",    "java/",   "javax/", "jdk/", "sun/",
                                              "com/sun/", "kotlin/", "scala/", NULL};
static const char *const foreign_scopes[] = {
    "std::",     "__gnu_cxx::",  "__cxxabiv1::",    "boost::",  "core::",
    "alloc::",   "hashbrown::",  "__rust",          "runtime.", "syscall.",
    "internal/", "operator new", "operator delete", NULL};
static const char *const libc_internals[] = {"__", "_int_", "_IO_", "_dl_", "start_thread", NULL};

static bool is_one_of(const char *text, const char *const *list,
                      bool (*matches)(const char *text, const char *item))
{
    for (; text && *list; list++)
        if (matches(text, *list))
            return true;
    return false;
}

static bool contains(const char *text, const char *part)
{
    return strstr(text, part);
}

static bool is_foreign_file(const struct binary *binary)
{
    bool is_shared = strstr(binary->name, ".so");
    return is_one_of(binary->name, runtime_binaries, starts_with) ||
           is_one_of(binary->name, runtime_programs, text_equal) ||
           (is_shared && (is_one_of(binary->path, library_folders, starts_with) ||
                          is_one_of(binary->path, foreign_places, contains)));
}

static bool is_foreign_source(const struct binary *source)
{
    return *source->path == '[' || is_one_of(source->path, runtime_sources, starts_with) ||
           is_one_of(source->path, foreign_places, contains);
}

/* A runtime's stubs have names such as "Builtin:ArrayMap" and "Interpreter". A function of the
 * program comes with its file or, in Java, its class and parameters. */
static bool is_foreign_generated(const char *name)
{
    char *head = xstrndup(name, strcspn(name, "("));
    bool is_foreign = is_one_of(head, foreign_places, contains) || !strchr(name, '.') ||
                      starts_with(name, "RegExp") || starts_with(name, "java.");
    free(head);
    return is_foreign;
}

/* What is known of a binary's functions as a whole. */
struct binary_traits {
    struct map has_sources; /* of the program, by the name of a binary */
    bool has_scripts;       /* under which shared libraries are dependencies, wherever they lie */
    bool is_static;
};

static struct binary_traits survey(const struct functions *functions)
{
    struct binary_traits traits = {.is_static = true};
    vec_for_each (function, &functions->all) {
        traits.is_static &= !is_c_library(function->binary);
        traits.has_scripts |= function->kind == FUNCTION_INTERPRETED;
        if (function->file && !is_one_of(function->file, foreign_places, contains))
            map_put_number(&traits.has_sources, (uintptr_t)function->binary, true);
    }
    return traits;
}

static bool is_in_libc(const struct function *function, const struct binary_traits *traits)
{
    return is_c_library(function->binary) ||
           (traits->is_static && !function->file &&
            (is_one_of(function->name, libc_internals, starts_with) ||
             is_libc_function(function->name)));
}

static enum owner owner_of(const struct site *site, const struct function *function,
                           const struct binary_traits *traits)
{
    const struct binary *binary = site->binary;
    const char *name = site->function;
    if (!name || !binary || site->label || site->in_kernel ||
        (binary_is_source(binary) && *name == '['))
        return OWNER_SYSTEM;
    bool is_file = binary->key.kind == BINARY_FILE;
    if (binary->key.kind == BINARY_VDSO || (is_file && is_in_libc(function, traits)))
        return OWNER_LIBC;
    /* Rust's "<alloc::string::String as Clone>::clone" goes by its type. */
    if (text_equal(name, "_start") || ends_with(name, "@plt") ||
        is_one_of(name + strspn(name, "<&"), foreign_scopes, starts_with))
        return OWNER_SYSTEM;
    /* What a program with debug information has none for was built elsewhere and linked in. */
    bool is_linked_in =
        !function->file && map_get(&traits->has_sources, (uintptr_t)function->binary).number;
    if (is_one_of(site->file, foreign_places, contains) ||
        (is_file && (is_linked_in || is_foreign_file(binary) ||
                     (traits->has_scripts && strstr(binary->name, ".so")))) ||
        (binary_is_source(binary) && is_foreign_source(binary)) ||
        (binary->key.kind == BINARY_JIT && is_foreign_generated(name)))
        return OWNER_LIBRARY;
    return OWNER_PROGRAM;
}

struct ownership find_ownership(const struct history *history)
{
    const struct profile *profile = &history->profile;
    const struct functions *functions = &history->functions;
    struct binary_traits traits = survey(functions);
    enum owner *owners = xcalloc(functions->all.count, sizeof *owners);
    enum owner best = OWNER_LIBRARY;
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        for (uint32_t level = 0; level < profile_names(profile, frame)->count; level++) {
            uint32_t number = functions_at(functions, frame, level);
            if (owners[number])
                continue;
            struct site site = site_at(profile, frame, level);
            owners[number] = owner_of(&site, &functions->all.items[number], &traits);
            best = MAX(best, owners[number]);
        }
    }
    struct ownership ownership = {.is_own = xcalloc(functions->all.count, sizeof(bool)),
                                  .is_libc = xcalloc(functions->all.count, sizeof(bool))};
    for (size_t i = 0; i < functions->all.count; i++) {
        ownership.is_own[i] = owners[i] == best;
        ownership.is_libc[i] = owners[i] == OWNER_LIBC;
    }
    free(owners);
    map_free(&traits.has_sources);
    return ownership;
}

void ownership_free(struct ownership *ownership)
{
    free(ownership->is_own);
    free(ownership->is_libc);
}
