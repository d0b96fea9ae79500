#include "runtimes/jvm_attach.h"

#include "base/io.h"
#include "base/text.h"
#include "host/maps.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_WITH_PERF_MAP 17
#define COUNTERS_LIMIT (2 * MIB)

static const struct host here;

static bool look_at(const struct live_process *process, const char *file, struct stat *status)
{
    char *path = xasprintf("/proc/%d/%s", process->pid, file);
    bool is_there = stat(path, status) == 0;
    free(path);
    return is_there;
}

/* Then jcmd need not knock. */
static bool listens_already(const struct live_process *process)
{
    char *socket = xasprintf("root/tmp/.java_pid%d", process->inner_pid);
    struct stat status;
    bool listens = look_at(process, socket, &status) && S_ISSOCK(status.st_mode);
    free(socket);
    return listens;
}

/* The text of a counter follows its name. */
static const char *text_of_counter(struct bytes counters, const char *name)
{
    const char *found = memmem(counters.data, counters.size, name, strlen(name) + 1);
    return found ? found + strlen(name) + 1 : "";
}

/* HotSpot publishes its settings in a file of counters, unless it was told not to. */
static bool allows_attaching(const struct live_process *process, const char *counters_path)
{
    char *path = xasprintf("/proc/%d/root%s", process->pid, counters_path);
    int fd = open_regular_file(path);
    uint8_t *data = xcalloc(COUNTERS_LIMIT + 1, 1);
    struct bytes counters = {data, fd < 0 ? 0 : pread_most(fd, data, COUNTERS_LIMIT, 0)};
    const char *version = text_of_counter(counters, "java.property.java.vm.specification.version");
    bool allows = *text_of_counter(counters, "sun.rt.jvmCapabilities") == '1' &&
                  strtol(version, NULL, 10) >= FIRST_WITH_PERF_MAP;
    free(data);
    close_fd(&fd);
    free(path);
    return allows;
}

/* With the signal goes a file, which must belong to the JVM's user or to what it takes for root. */
static bool accepts_our_knock(const struct live_process *process)
{
    struct stat its;
    struct stat ours;
    if (process->uid == geteuid())
        return true;
    return !geteuid() && look_at(process, "ns/user", &its) &&
           stat("/proc/self/ns/user", &ours) == 0 && its.st_ino == ours.st_ino;
}

static bool is_ready_for_signal(pid_t pid)
{
    char *status = host_read(&here, "/proc/%d/status", pid);
    bool is_ready = status && !strchr("Tt", *status_field(status, "State")) &&
                    strtoull(status_field(status, "SigCgt"), NULL, 16) & BIT(SIGQUIT - 1);
    free(status);
    return is_ready;
}

enum jvm_attach jvm_attach_check(const struct live_process *process)
{
    char *maps = host_read(&here, "/proc/%d/maps", process->pid);
    bool is_jvm = false;
    const char *counters = NULL;
    struct mmap_record mapping;
    for (char *rest = maps; maps_next(&rest, &mapping);) {
        is_jvm |= starts_with(base_name(mapping.path), "libjvm.so");
        /* A JVM can also map the counters of others. */
        if (strstr(mapping.path, "/hsperfdata_") &&
            strtol(base_name(mapping.path), NULL, 10) == process->inner_pid)
            counters = mapping.path;
    }
    bool answers = is_jvm && is_ready_for_signal(process->pid) &&
                   (listens_already(process) || (counters && accepts_our_knock(process) &&
                                                 allows_attaching(process, counters)));
    free(maps);
    return answers ? JVM_ANSWERS : is_jvm ? JVM_MAY_NOT_ANSWER : NOT_A_JVM;
}
