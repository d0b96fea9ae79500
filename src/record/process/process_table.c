#include "record/process/process_table.h"

#include "base/clock.h"
#include "base/guarded_path.h"
#include "base/io.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOT_LIMIT 128
#define START_TIME_FIELD 22

struct view {
    uint64_t namespace, device, inode;
};

/* The namespace is held too, or its mounts would fall apart with its last process. */
struct process_root {
    struct view view;
    int folder, namespace;
};

static const struct host here;

struct proc_path {
    char text[48];
};

static struct proc_path proc_path(pid_t pid, const char *file)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, file);
    return path;
}

static bool read_view(pid_t pid, struct view *view)
{
    struct stat namespace;
    struct stat root;
    if (stat(proc_path(pid, "ns/mnt").text, &namespace) < 0 ||
        stat(proc_path(pid, "root").text, &root) < 0)
        return false;
    *view = (struct view){namespace.st_ino, root.st_dev, root.st_ino};
    return true;
}

static int hold_root(struct process_table *held, pid_t pid)
{
    struct view own;
    struct view view;
    if (!read_view(pid, &view) || !read_view(getpid(), &own) ||
        memcmp(&view, &own, sizeof own) == 0)
        return -1;
    vec_for_each (root, &held->roots)
        if (memcmp(&root->view, &view, sizeof view) == 0)
            return root->folder;
    int folder =
        held->roots.count < ROOT_LIMIT ? open(proc_path(pid, "root").text, O_PATH | O_CLOEXEC) : -1;
    if (folder >= 0)
        vec_push(&held->roots,
                 (struct process_root){view, folder,
                                       open(proc_path(pid, "ns/mnt").text, O_RDONLY | O_CLOEXEC)});
    return folder;
}

int process_table_root(struct process_table *held, pid_t pid)
{
    pthread_mutex_lock(&held->lock);
    int root = hold_root(held, pid);
    pthread_mutex_unlock(&held->lock);
    return root;
}

static const char *read_link(struct process_table *held, pid_t pid, const char *file)
{
    char target[PATH_MAX];
    ssize_t size = readlink(proc_path(pid, file).text, target, sizeof target);
    return size > 0 ? arena_strndup(&held->arena, target, (size_t)size) : "";
}

static int64_t read_start_time(pid_t pid)
{
    char *text = host_read(&here, "/proc/%d/stat", pid);
    const char *field = text ? strrchr(text, ')') : NULL;
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    int64_t booted = (int64_t)((clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NS_PER_S);
    int64_t started = field ? booted + strtoll(field, NULL, 10) / sysconf(_SC_CLK_TCK) : 0;
    free(text);
    return started;
}

/* The last number on a line is the pid in the innermost namespace, or the user for files. */
static long last_number(const char *status, const char *name, long fallback)
{
    for (const char *rest = status_field(status, name); *rest && *rest != '\n';) {
        char *end;
        long number = strtol(rest, &end, 10);
        if (end == rest)
            break;
        fallback = number;
        rest = end;
    }
    return fallback;
}

/* Locks the set. */
static struct live_process *lock_process(struct process_table *held, pid_t pid)
{
    pthread_mutex_lock(&held->lock);
    struct live_process *process = map_get(&held->by_pid, (uint32_t)pid).pointer;
    if (process)
        return process;
    char *status = host_read(&here, "/proc/%d/status", pid);
    process = arena_alloc(&held->arena, sizeof *process);
    *process = (struct live_process){
        .pid = pid,
        .inner_pid = (pid_t)last_number(status ?: "", "NSpid", pid),
        .uid = (uid_t)last_number(status ?: "", "Uid", ANY_USER),
        .started = read_start_time(pid),
        .root = hold_root(held, pid),
        .dump = -1,
        .program = read_link(held, pid, "exe"),
        .folder = read_link(held, pid, "cwd"),
    };
    free(status);
    map_put_pointer(&held->by_pid, (uint32_t)pid, process);
    return process;
}

struct live_process process_table_get(struct process_table *held, pid_t pid)
{
    struct live_process process = *lock_process(held, pid);
    pthread_mutex_unlock(&held->lock);
    return process;
}

void process_table_set_dump(struct process_table *held, pid_t pid, int fd)
{
    lock_process(held, pid)->dump = fd;
    pthread_mutex_unlock(&held->lock);
}

void process_table_list(struct process_table *held, pid_vec *pids)
{
    pthread_mutex_lock(&held->lock);
    map_for_each (entry, &held->by_pid)
        vec_push(pids, (pid_t)entry->key);
    pthread_mutex_unlock(&held->lock);
}

void process_table_free(struct process_table *held)
{
    vec_for_each (root, &held->roots) {
        close_fd(&root->folder);
        close_fd(&root->namespace);
    }
    vec_free(&held->roots);
    map_free(&held->by_pid);
    arena_free(&held->arena);
}

bool live_process_lives(const struct live_process *process)
{
    return process->started && llabs(read_start_time(process->pid) - process->started) <= 1;
}

char *live_process_map_path(const struct live_process *process)
{
    return process->root < 0
               ? xasprintf("/tmp/perf-%d.map", process->inner_pid)
               : xasprintf("/proc/self/fd/%d/tmp/perf-%d.map", process->root, process->inner_pid);
}

/* Anyone can write to /tmp, and an earlier process may have had the same pid. */
int live_process_open_map(const struct live_process *process)
{
    char *path = live_process_map_path(process);
    int fd = open_regular_file_guarded(path);
    struct stat status;
    bool fits = fd >= 0 && fstat(fd, &status) == 0 && status.st_mtime >= process->started - 1 &&
                (status.st_uid == process->uid || status.st_uid == geteuid() || !status.st_uid);
    if (!fits)
        close_fd(&fd);
    free(path);
    return fd;
}
