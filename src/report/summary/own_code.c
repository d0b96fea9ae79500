#include "report/summary/own_code.h"

#include "base/text.h"
#include "symbols/everyday.h"

/* From the least likely to be what the user can change. */
enum owner { OWNER_UNSEEN, OWNER_SYSTEM, OWNER_LIBRARY, OWNER_PROGRAM };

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
static const char *const foreign_scopes[] = {
    "std::",     "__gnu_cxx::",  "__cxxabiv1::",    "boost::",  "core::",
    "alloc::",   "hashbrown::",  "__rust",          "runtime.", "syscall.",
    "internal/", "operator new", "operator delete", NULL};
static const char *const start_up[] = {"_start", "__libc_", "_dl_", NULL};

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

static enum owner owner_of(const struct site *site)
{
    const struct binary *binary = site->binary;
    const char *name = site->function;
    if (!name || !binary || site->label || site->in_kernel || binary->key.kind == BINARY_VDSO ||
        is_c_library(binary->name) || is_one_of(name, start_up, starts_with) ||
        ends_with(name, "@plt"))
        return OWNER_SYSTEM;
    /* Rust's "<alloc::string::String as Clone>::clone" goes by its type. */
    if (is_one_of(name + strspn(name, "<&"), foreign_scopes, starts_with))
        return OWNER_SYSTEM;
    if (is_one_of(site->file, foreign_places, contains) ||
        (binary->key.kind == BINARY_FILE && is_foreign_file(binary)) ||
        (binary->key.kind == BINARY_JIT && is_foreign_generated(name)))
        return OWNER_LIBRARY;
    return OWNER_PROGRAM;
}

bool *find_own_code(const struct history *history)
{
    const struct profile *profile = &history->profile;
    size_t count = history->functions.all.count;
    enum owner *owners = xcalloc(count, sizeof *owners);
    enum owner best = OWNER_LIBRARY;
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        for (uint32_t level = 0; level < profile_names(profile, frame)->count; level++) {
            enum owner *owner = &owners[functions_at(&history->functions, frame, level)];
            if (*owner)
                continue;
            struct site site = site_at(profile, frame, level);
            *owner = owner_of(&site);
            best = MAX(best, *owner);
        }
    }
    bool *is_own = xcalloc(count, sizeof *is_own);
    for (size_t i = 0; i < count; i++)
        is_own[i] = owners[i] == best;
    free(owners);
    return is_own;
}
