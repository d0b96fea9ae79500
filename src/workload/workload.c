#include "workload/workload.h"

#include "base/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void close_if_marked(int fd)
{
    if (fcntl(fd, F_GETFD) == FD_CLOEXEC)
        close(fd);
}

/* After a fork, so without opendir() and its memory. */
static void close_as_exec_would(int cork)
{
    int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int fd = 0, limit = folder < 0 ? getdtablesize() : 0; fd < limit; fd++)
        if (fd != cork)
            close_if_marked(fd);
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            int fd = (int)strtol(entry->d_name, NULL, 10);
            if (*entry->d_name != '.' && fd != cork && fd != folder)
                close_if_marked(fd);
            at += entry->d_reclen;
        }
    }
    close_fd(&folder);
}

static _Noreturn void run_child(const struct workload_options *options, int cork)
{
    inheritance_restore(options->inheritance);
    if (options->stdout_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    for (int fd = STDIN_FILENO; options->streams && fd <= STDERR_FILENO; fd++)
        dup2(options->streams[fd], fd);
    if (options->variable)
        putenv((char *)options->variable);
    for (char *const *more = options->more_variables; more && *more; more++)
        putenv(*more);

    if (options->closes_early) {
        close_as_exec_would(cork);
        send(cork, "", 1, MSG_NOSIGNAL);
    }

    /* End of file instead of a byte: the parent gave up or died. */
    char go;
    if (read_some(cork, &go, 1) != 1)
        _exit(STATUS_OWN_FAILURE);

    execvp(options->command[0], options->command);
    int cause = errno;
    send(cork, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

bool workload_cork(struct workload *workload, const struct workload_options *options,
                   struct error *error)
{
    *workload = (struct workload){.name = options->command[0], .cork = -1};

    /* A socket pair is a pipe each way: the release goes down, a failed exec's errno comes up. */
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot start %s", workload->name);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        run_child(options, ends[1]);
    }
    close_fd(&ends[1]);
    if (pid < 0) {
        close_fd(&ends[0]);
        return fail_errno(error, "cannot start %s", workload->name);
    }
    workload->pid = pid;
    workload->cork = ends[0];
    char has_closed;
    if (options->closes_early)
        read_some(workload->cork, &has_closed, 1);
    return true;
}

bool workload_release(struct workload *workload, struct error *error)
{
    /* A successful exec closes the child's end. So does its death, which waiting will report. */
    int cause = 0;
    bool exec_failed = send(workload->cork, "", 1, MSG_NOSIGNAL) == 1 &&
                       read_some(workload->cork, &cause, sizeof cause) == sizeof cause;
    close_fd(&workload->cork);
    if (!exec_failed)
        return true;

    workload_wait(workload);
    errno = cause;
    error_set_errno(error, "cannot run %s", workload->name);
    if (cause == ENOENT && !strchr(workload->name, '/') && access(workload->name, X_OK) == 0)
        error_append(error, "; for the one in this folder, write ./%s", workload->name);
    else if (cause == ENOENT && access(workload->name, X_OK) == 0)
        error_append(error, "; the file is there, so its interpreter is missing");
    else if (cause == ENOENT && strchr(workload->name, ' '))
        error_append(error, "; write a command and its arguments without quotes around them all");
    return false;
}

void workload_abandon(struct workload *workload)
{
    if (!workload->pid || workload->cork < 0)
        return;
    /* Unlike closing, this reaches the child even if another fork holds a copy of our end. */
    shutdown(workload->cork, SHUT_RDWR);
    close_fd(&workload->cork);
    workload_wait(workload);
}

void workload_set_status(struct workload *workload, int status)
{
    workload->status_is_lost = false;
    workload->killed_by = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    workload->status =
        workload->killed_by ? STATUS_SIGNAL_BASE + workload->killed_by : WEXITSTATUS(status);
}

static bool collect(struct workload *workload, int flags)
{
    while (!workload->ended) {
        int status;
        pid_t found = wait4(workload->pid, &status, flags, &workload->usage);
        if (found == 0)
            return false;
        if (found < 0 && errno == EINTR)
            continue;
        workload->ended = true;
        workload->status_is_lost = true;
        workload->status = STATUS_OWN_FAILURE;
        if (found > 0)
            workload_set_status(workload, status);
    }
    return true;
}

bool workload_poll(struct workload *workload)
{
    return collect(workload, WNOHANG);
}

void workload_wait(struct workload *workload)
{
    collect(workload, 0);
}
