#include "binaries/debuginfod.h"

#include "base/clock.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The library would wait for 90, and for each file anew. */
#define USUAL_TIMEOUT_S 10
#define PROGRESS_INTERVAL (2 * NS_PER_S)

struct debuginfod_library {
    void *client;
    void *(*begin)(void);
    void (*end)(void *client);
    int (*find[2])(void *client, const uint8_t *id, int size, char **path); /* by kind */
    void (*set_progressfn)(void *client, int (*on_progress)(void *client, long done, long total));
    const char *(*get_url)(void *client); /* NULL until a server has begun to send */
};

struct download {
    const struct debuginfod_library *library;
    const char *what, *name;
    const struct notes *notes;
    uint64_t timeout_s;
    uint64_t progressed_at, reported_at;
    long done, total;
    bool timed_out;
};

/* The library's callback has no argument for it. */
static _Thread_local struct download current;

bool debuginfod_is_wanted(void)
{
    const char *servers = secure_getenv("DEBUGINFOD_URLS");
    return servers && *servers;
}

static int on_progress(void *client, long done, long total)
{
    uint64_t now = monotonic_ns();
    /* Until a server sends, `done` counts the turns of the library's loop. */
    done = current.library->get_url(client) ? done : 0;
    if (done > current.done)
        current.progressed_at = now;
    current.done = MAX(done, current.done);
    current.total = total;
    if (current.done && now - current.reported_at >= PROGRESS_INTERVAL) {
        current.reported_at = now;
        note(current.notes, "downloading %s%s: %s of %s", current.what, current.name,
             format_size((uint64_t)current.done).text,
             total > 0 ? format_size((uint64_t)total).text : "an unknown size");
    }
    current.timed_out =
        current.timeout_s && (now - current.progressed_at) / NS_PER_S >= current.timeout_s;
    return current.timed_out;
}

static struct debuginfod_library *load_library(void)
{
    void *handle = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!handle)
        return NULL;
    struct debuginfod_library library = {
        .begin = dlsym(handle, "debuginfod_begin"),
        .end = dlsym(handle, "debuginfod_end"),
        .find = {dlsym(handle, "debuginfod_find_debuginfo"),
                 dlsym(handle, "debuginfod_find_executable")},
        .set_progressfn = dlsym(handle, "debuginfod_set_progressfn"),
        .get_url = dlsym(handle, "debuginfod_get_url"),
    };
    if (!library.begin || !library.end || !library.find[0] || !library.find[1] ||
        !library.set_progressfn || !library.get_url || !(library.client = library.begin()))
        return NULL;
    library.set_progressfn(library.client, on_progress);
    return xmemdup(&library, sizeof library);
}

static bool is_available(struct debuginfod *debuginfod, const struct notes *notes)
{
    if (!debuginfod->was_tried && debuginfod_is_wanted() && !(debuginfod->library = load_library()))
        note(notes, NOTICE_PREFIX "DEBUGINFOD_URLS is set, but libdebuginfod is not installed");
    debuginfod->was_tried = true;
    return debuginfod->library && !debuginfod->has_given_up;
}

/* As debuginfod-client-config(7) has it. The caller frees it. */
static char *cache_folder(void)
{
    const char *chosen = secure_getenv("DEBUGINFOD_CACHE_PATH");
    if (chosen)
        return xstrdup(chosen);
    const char *home = secure_getenv("HOME") ?: "";
    char *older = xasprintf("%s/.debuginfod_client_cache", home);
    if (access(older, F_OK) == 0)
        return older;
    free(older);
    const char *caches = secure_getenv("XDG_CACHE_HOME");
    return caches && *caches ? xasprintf("%s/debuginfod_client", caches)
                             : xasprintf("%s/.cache/debuginfod_client", home);
}

/* The library takes a query that was given up for one that no server could answer. It caches that
 * as an empty file, and for ten minutes would not ask again, however long it were allowed. */
static void forget_miss(enum debuginfod_kind kind, const struct build_id *id)
{
    char *folder = cache_folder();
    char *path = xasprintf("%s/%s/%s", folder, build_id_text(id).text,
                           kind == DEBUGINFOD_BINARY ? "executable" : "debuginfo");
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size)
        unlink(path);
    free(path);
    free(folder);
}

char *debuginfod_fetch(struct debuginfod *debuginfod, enum debuginfod_kind kind,
                       const struct build_id *id, const char *name, const struct notes *notes)
{
    if (!id->size || !is_available(debuginfod, notes))
        return NULL;
    uint64_t start = monotonic_ns();
    current = (struct download){.library = debuginfod->library,
                                .what = kind == DEBUGINFOD_BINARY ? "" : "the debug file of ",
                                .name = name,
                                .notes = notes,
                                .progressed_at = start,
                                .reported_at = start};
    if (!parse_u64(secure_getenv("DEBUGINFOD_TIMEOUT") ?: "", &current.timeout_s))
        current.timeout_s = USUAL_TIMEOUT_S;

    char *path = NULL;
    const struct debuginfod_library *library = debuginfod->library;
    int result = library->find[kind](library->client, id->bytes, id->size, &path);
    if (result >= 0) {
        off_t size = lseek(result, 0, SEEK_END);
        close(result);
        if (current.done)
            /* A download that was slow enough to be announced is also seen to end. */
            note(notes, "%sdownloaded %s%s (%s)", current.reported_at == start ? NOTICE_PREFIX : "",
                 current.what, name, format_size((uint64_t)size).text);
        return path;
    }
    if (current.timed_out || result == -ETIME || result == -ECONNREFUSED ||
        result == -EHOSTUNREACH) {
        debuginfod->has_given_up = true;
        forget_miss(kind, id);
        note(notes,
             "no answer from debuginfod, so going on without it. Check DEBUGINFOD_URLS, or allow "
             "more than %" PRIu64 " s with DEBUGINFOD_TIMEOUT.",
             current.timeout_s);
    }
    return NULL;
}

void debuginfod_close(struct debuginfod *debuginfod)
{
    if (debuginfod->library)
        debuginfod->library->end(debuginfod->library->client);
    free(debuginfod->library);
}
