#include "runtimes/tool.h"

#include "base/clock.h"
#include "base/io.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT (15 * NS_PER_S)
#define POLL_US 2000
#define OUTPUT_LIMIT 256

static bool start(char *const *command, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int failure = posix_spawnp(child, *command, &actions, &attributes, command, (char *[]){NULL});
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return !failure;
}

static bool succeeds(pid_t child)
{
    int status = -1;
    uint64_t deadline = monotonic_ns() + TIMEOUT;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (monotonic_ns() > deadline)
            kill(child, SIGKILL);
        usleep(POLL_US);
    }
    return status == 0;
}

char *tool_run(char *const *command)
{
    int output = memfd_create("output", MFD_CLOEXEC);
    pid_t child;
    char *text = NULL;
    if (output >= 0 && start(command, output, &child) && succeeds(child)) {
        text = xcalloc(OUTPUT_LIMIT + 1, 1);
        pread_most(output, text, OUTPUT_LIMIT, 0);
    }
    close_fd(&output);
    return text;
}
