#include "workload/witness.h"

#include "base/io.h"
#include "host/threads.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t witness;

static void dismiss(void)
{
    kill(witness, SIGKILL);
    waitpid(witness, NULL, 0);
}

/* It is another program, or `pkill uncork` would find it too. */
void witness_start(void)
{
    static bool was_tried;
    int lifeline[2];
    if (was_tried || pipe2(lifeline, O_CLOEXEC) < 0)
        return;
    was_tried = true;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, lifeline[0], STDIN_FILENO);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    if (posix_spawn(&witness, "/bin/cat", &actions, &attributes, (char *[]){"cat", NULL},
                    (char *[]){NULL}) == 0)
        atexit(dismiss);
    else
        close_fd(&lifeline[1]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close_fd(&lifeline[0]);
}

bool witness_has_seen(int signal)
{
    char *status = witness ? host_read(&(struct host){0}, "/proc/%d/status", witness) : NULL;
    bool has_seen = status && strtoull(status_field(status, "ShdPnd"), NULL, 16) & BIT(signal - 1);
    free(status);
    return has_seen;
}
