#include "workload/workload.h"

#include "api/ledger.h"
#include "api/messages.h"
#include "base/io.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The start of Linux's struct pidfd_info, which has the exit status from 6.15 on. */
struct exit_info {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t status;
};

#define GET_EXIT_INFO _IOWR(0xff, 11, struct exit_info)
#define WITH_EXIT BIT(3)
#define REAPING_TIMEOUT_MS 100

struct uncork_workload {
    struct workload workload;
    int pidfd; /* or -1 */
    char name[];
};

struct uncork_workload *uncork_workload_prepare(char *const *command, struct uncork_error *error)
{
    const char *name = command && *command ? *command : NULL;
    size_t size = name ? strlen(name) + 1 : 0;
    struct uncork_workload *handle = malloc(sizeof *handle + size);
    if (!handle) {
        fail_for_memory(error);
        return NULL;
    }
    struct inheritance inheritance;
    inheritance_save(&inheritance);
    struct workload_options options = {
        .command = command, .inheritance = &inheritance, .closes_early = true};
    struct error cause;
    bool ok = name ? workload_cork(&handle->workload, &options, &cause)
                   : fail(&cause, "the command is empty");
    if (!conclude(ok, &cause, error)) {
        free(handle);
        return NULL;
    }
    handle->workload.name = memcpy(handle->name, name, size);
    handle->pidfd = (int)syscall(SYS_pidfd_open, handle->workload.pid, 0);
    return handle;
}

pid_t uncork_workload_pid(const struct uncork_workload *workload)
{
    return workload->workload.pid;
}

bool uncork_workload_start(struct uncork_workload *workload, struct uncork_error *error)
{
    struct error cause;
    return conclude(workload->workload.cork >= 0
                        ? workload_release(&workload->workload, &cause)
                        : fail(&cause, "a workload can be started only once"),
                    &cause, error);
}

/* For a program that ignores SIGCHLD, or that waits for any child. */
static void recover_status(struct uncork_workload *handle)
{
    struct exit_info info = {.mask = WITH_EXIT};
    /* The kernel keeps the status only once it has removed the process, and then hangs up. */
    poll(&(struct pollfd){.fd = handle->pidfd}, 1, REAPING_TIMEOUT_MS);
    if (ioctl(handle->pidfd, GET_EXIT_INFO, &info) == 0 && info.mask & WITH_EXIT)
        workload_set_status(&handle->workload, info.status);
}

int uncork_workload_wait(struct uncork_workload *workload)
{
    workload_abandon(&workload->workload);
    workload_wait(&workload->workload);
    if (workload->workload.status_is_lost)
        recover_status(workload);
    if (!workload->workload.status_is_lost)
        return workload->workload.status;
    errno = ECHILD;
    return -1;
}

void uncork_workload_close(struct uncork_workload *workload)
{
    if (!workload)
        return;
    if (!workload_poll(&workload->workload))
        kill(workload->workload.pid, SIGKILL);
    workload_abandon(&workload->workload);
    workload_wait(&workload->workload);
    close_fd(&workload->pidfd);
    free(workload);
}
