#include "record/process/live_process.h"

#include "base/clock.h"
#include "base/guarded_path.h"
#include "base/io.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define START_TIME_FIELD 22
/* A file's time lags by up to a tick of the kernel's. */
#define FILE_TIME_LAG (20 * NS_PER_MS)

static const struct host here;

struct live_process live_process_of(pid_t pid, uint64_t start_time)
{
    return (struct live_process){.pid = pid,
                                 .inner_pid = pid,
                                 .start_time = start_time,
                                 .uid = ANY_USER,
                                 .root = -1,
                                 .dump = -1,
                                 .folder = ""};
}

static const char *read_link(struct interner *texts, pid_t pid, const char *file)
{
    char target[PATH_MAX] = "";
    char *path = xasprintf("/proc/%d/%s", pid, file);
    bool is_read = readlink(path, target, sizeof target - 1) > 0;
    free(path);
    return is_read ? intern_text(texts, target) : "";
}

static uint64_t read_start_tick(pid_t pid)
{
    char *text = host_read(&here, "/proc/%d/stat", pid);
    const char *field = text ? strrchr(text, ')') : NULL;
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    uint64_t tick = field ? strtoull(field, NULL, 10) : 0;
    free(text);
    return tick;
}

bool live_process_inspect(struct live_process *process, struct interner *texts)
{
    pid_t pid = process->pid;
    char *status = host_read(&here, "/proc/%d/status", pid);
    if (!status)
        return false;
    process->inner_pid = (pid_t)status_last_number(status, "NSpid", pid);
    process->uid = (uid_t)status_last_number(status, "Uid", ANY_USER);
    process->start_tick = read_start_tick(pid);
    process->folder = read_link(texts, pid, "cwd");
    free(status);
    return true;
}

bool live_process_lives(const struct live_process *process)
{
    return process->start_tick && read_start_tick(process->pid) == process->start_tick;
}

static char *map_path(const struct live_process *process)
{
    return process->root < 0
               ? xasprintf("/tmp/perf-%d.map", process->inner_pid)
               : xasprintf("/proc/self/fd/%d/tmp/perf-%d.map", process->root, process->inner_pid);
}

static bool is_older(const struct stat *file, const struct live_process *process)
{
    uint64_t booted = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
    uint64_t started = booted + process->start_tick * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
    /* Some file systems keep only whole seconds. */
    uint64_t lag = FILE_TIME_LAG + (file->st_mtim.tv_nsec ? 0 : NS_PER_S);
    return process->start_tick && ns_from_timespec(file->st_mtim) + lag < started;
}

/* Anyone can write to /tmp, and an earlier process may have had the same pid. */
int live_process_open_map(const struct live_process *process)
{
    char *path = map_path(process);
    int fd = open_regular_file_guarded(path);
    struct stat status;
    bool fits = fd >= 0 && fstat(fd, &status) == 0 && !is_older(&status, process) &&
                (status.st_uid == process->uid || status.st_uid == geteuid() || !status.st_uid);
    if (!fits)
        close_fd(&fd);
    free(path);
    return fd;
}
