#include "cli/pager.h"

#include "base/io.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/tty.h"
#include "cli/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define USUAL_PAGER "less"
/* It quits if all fits on the screen, passes colours, wraps no line, and leaves the text there. */
#define USUAL_LESS_OPTIONS "FRSX"
#define SHELL_SYNTAX "|&;<>()$`\\\"' \t\n*?[#~=%"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static struct {
    bool is_forbidden;
    const char *command;
    pid_t pid; /* or 0 */
    int input;
    struct sigaction usual_actions[COUNT_OF(ending_signals)];
} pager;

void pager_forbid(void)
{
    pager.is_forbidden = true;
}

static int close_and_wait(void)
{
    int status = 0;
    close_fd(&pager.input);
    while (waitpid(pager.pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static bool is_pager_running(void)
{
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)pager.pid, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           !ending.si_pid;
}

/* Ctrl-C is the pager's, which stops a search with it. A pager that outlived uncork would fight the
 * shell for the terminal. */
static void end_with_pager(int number)
{
    if (number == SIGINT && is_pager_running())
        return;
    if (number == SIGTERM)
        kill(pager.pid, number);
    close_and_wait();
    signal(number, SIG_DFL);
    raise(number);
}

/* Returns an errno. Without a shell in between, a missing pager is known before any text is lost.
 */
static int spawn(int input)
{
    char *direct[] = {(char *)pager.command, NULL};
    char *through_shell[] = {"/bin/sh", "-c", (char *)pager.command, NULL};
    char **words = strpbrk(pager.command, SHELL_SYNTAX) ? through_shell : direct;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    int failure = posix_spawnp(&pager.pid, *words, &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static int start(void)
{
    int ends[2];
    progress_end();
    if (pipe2(ends, O_CLOEXEC) < 0)
        return STDOUT_FILENO;
    int failure = spawn(ends[0]);
    close(ends[0]);
    if (failure) {
        pager.pid = 0;
        close(ends[1]);
        if (!text_equal(pager.command, USUAL_PAGER))
            say("cannot run the pager '%s': %s", pager.command, strerror(failure));
        return STDOUT_FILENO;
    }
    pager.input = ends[1];
    hold_messages();
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        sigaction(ending_signals[i], NULL, &pager.usual_actions[i]);
        if (pager.usual_actions[i].sa_handler == SIG_DFL)
            sigaction(ending_signals[i],
                      &(struct sigaction){.sa_handler = end_with_pager, .sa_flags = SA_RESTART},
                      NULL);
    }
    return pager.input;
}

void pager_attach(struct output *out)
{
    pager.command = getenv("PERF_PAGER") ?: getenv("PAGER") ?: USUAL_PAGER;
    if (out->fd == STDOUT_FILENO && !pager.is_forbidden && is_live_terminal(out->fd) &&
        *pager.command && !text_equal(pager.command, "cat")) {
        setenv("LESS", USUAL_LESS_OPTIONS, false);
        out->divert = start;
    }
}

bool pager_finish(struct error *error)
{
    if (!pager.pid)
        return false;
    int status = close_and_wait();
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &pager.usual_actions[i], NULL);
    pager.pid = 0;
    release_messages();
    /* The shell's statuses for a command that it cannot run. */
    if (WIFEXITED(status) && (WEXITSTATUS(status) == 126 || WEXITSTATUS(status) == 127))
        error_set(error, 0, "cannot run the pager '%s'; change PAGER, or use 'uncork --no-pager'",
                  pager.command);
    return true;
}
