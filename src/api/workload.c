#include "workload/workload.h"

#include "api/messages.h"

struct uncork_workload {
    struct workload workload;
    char *name;
};

struct uncork_workload *uncork_workload_prepare(char *const *command, struct uncork_error *error)
{
    struct uncork_workload *handle = xcalloc(1, sizeof *handle);
    struct inheritance inheritance;
    struct error cause;
    inheritance_save(&inheritance);
    bool ok = command && *command
                  ? workload_cork(
                        &handle->workload,
                        &(struct workload_options){.command = command, .inheritance = &inheritance},
                        &cause)
                  : fail(&cause, "the command is empty");
    if (!conclude(ok, &cause, error)) {
        free(handle);
        return NULL;
    }
    handle->workload.name = handle->name = xstrdup(*command);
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

int uncork_workload_wait(struct uncork_workload *workload)
{
    workload_abandon(&workload->workload);
    workload_wait(&workload->workload);
    return workload->workload.status;
}

void uncork_workload_close(struct uncork_workload *workload)
{
    if (!workload)
        return;
    if (!workload_poll(&workload->workload))
        kill(workload->workload.pid, SIGKILL);
    uncork_workload_wait(workload);
    free(workload->name);
    free(workload);
}
