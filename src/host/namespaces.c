#include "host/namespaces.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/threads.h"

#include <pthread.h>
#include <sys/stat.h>

static const struct host here;

uint64_t namespace_of(pid_t pid, const char *kind)
{
    char *path = pid ? xasprintf("/proc/%d/ns/%s", pid, kind) : xasprintf("/proc/self/ns/%s", kind);
    struct stat status;
    uint64_t inode = stat(path, &status) == 0 ? status.st_ino : 0;
    free(path);
    return inode;
}

struct time_offsets {
    uint64_t monotonic, boot;
};

/* Each line has a clock's name, seconds and nanoseconds. */
static uint64_t offset_in(const char *text, const char *name)
{
    char *rest = text ? strstr(text, name) : NULL;
    if (!rest)
        return 0;
    uint64_t seconds = (uint64_t)strtoll(rest + strlen(name), &rest, 10);
    return seconds * NS_PER_S + strtoull(rest, NULL, 10);
}

/* Frees the text. */
static struct time_offsets parse_offsets(char *text)
{
    struct time_offsets offsets = {.monotonic = offset_in(text, "monotonic"),
                                   .boot = offset_in(text, "boottime")};
    free(text);
    return offsets;
}

static struct time_offsets own_offsets;

static void read_own_offsets(void)
{
    own_offsets = parse_offsets(host_read(&here, "/proc/self/timens_offsets"));
}

uint64_t time_namespace_offset(pid_t pid, clockid_t clock)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_offsets);
    /* The file describes the namespace of the process's children, which it may not have entered. */
    uint64_t namespace = pid ? namespace_of(pid, "time") : 0;
    struct time_offsets offsets =
        namespace && namespace != namespace_of(0, "time")
            ? parse_offsets(host_read(&here, "/proc/%d/timens_offsets", pid))
            : own_offsets;
    return clock == CLOCK_BOOTTIME                                    ? offsets.boot
           : clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ? offsets.monotonic
                                                                      : 0;
}

uint64_t record_clock_ns(clockid_t clock)
{
    return clock_ns(clock) - time_namespace_offset(0, clock);
}

pid_t inner_thread_id(pid_t tid)
{
    char *status = host_read(&here, "/proc/%d/status", tid);
    pid_t inner = (pid_t)status_last_number(status ?: "", "NSpid", tid);
    free(status);
    return inner;
}

static bool calls_itself(pid_t tid, pid_t inner)
{
    char *status = host_read(&here, "/proc/%d/status", tid);
    bool is_same = status && status_last_number(status, "NSpid", 0) == inner;
    free(status);
    return is_same;
}

static pid_t find_inner_thread(pid_t pid, pid_t inner)
{
    pid_vec tids = {0};
    pid_t found = 0;
    threads_of_process(&here, pid, &tids);
    /* It is most likely the newest. */
    for (size_t i = tids.count; !found && i--;)
        found = calls_itself(tids.items[i], inner) ? tids.items[i] : 0;
    vec_free(&tids);
    return found;
}

struct thread_id find_thread_by_inner_id(struct thread_id inner,
                                         bool (*fits)(void *context, pid_t pid), void *context)
{
    struct listing processes = {0};
    struct thread_id found = {0};
    uint64_t own = namespace_of(0, "pid");
    host_list(&here, &processes, "/proc");
    for (size_t i = processes.names.count; !found.tid && i--;) {
        uint64_t number;
        pid_t pid = parse_u64(processes.names.items[i], &number) ? (pid_t)number : 0;
        uint64_t namespace = namespace_of(pid, "pid");
        if (namespace && namespace != own && calls_itself(pid, inner.pid) && fits(context, pid))
            found = (struct thread_id){.pid = pid, .tid = find_inner_thread(pid, inner.tid)};
    }
    listing_free(&processes);
    return found.tid ? found : (struct thread_id){0};
}
