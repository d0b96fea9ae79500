#include "measure/signals.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/output.h"
#include "host/threads.h"
#include "workload/witness.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEVER UINT64_MAX
#define GRACE_MS 1000
/* A second interrupt that comes sooner is an echo from a wrapper, or a slip of the finger. */
#define REMINDER_DELAY (500 * NS_PER_MS)
/* Starting the witness would be a third of the cost of measuring the shortest commands. */
#define WITNESS_DELAY (3 * NS_PER_MS)
#define READER_PATIENCE_MS 1000

static _Atomic bool was_terminated;

static bool is_terminated(void)
{
    sigset_t pending;
    sigpending(&pending);
    return was_terminated || sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP);
}

static bool await_room(int fd)
{
    for (bool is_last_wait = false; !is_last_wait;) {
        is_last_wait = is_terminated();
        if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, READER_PATIENCE_MS))
            return true;
    }
    errno = EAGAIN;
    return false;
}

/* A blocked signal interrupts no write. So this writes only as much as there is room for, and after
 * SIGTERM or SIGHUP gives up on a reader that has stopped reading. */
static bool write_unless_terminated(int fd, const void *data, size_t size)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || S_ISREG(status.st_mode))
        return write_all(fd, data, size);
    for (size_t done = 0; done < size; done += PIPE_BUF)
        if (!await_room(fd) ||
            !write_all(fd, (const char *)data + done, MIN(size - done, PIPE_BUF)))
            return false;
    return true;
}

bool signals_catch(struct measurement *measurement, bool has_command, struct error *error)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    sigaddset(&caught, SIGCHLD);
    /* A blocked signal arrives even if it is ignored, which would undo nohup. */
    if (!sigismember(&measurement->options.workload.inheritance->ignored, SIGHUP))
        sigaddset(&caught, SIGHUP);
    sigset_t blocked = caught;
    /* Sent to the whole group, as by Ctrl-\, these are meant for the command. */
    static const int commands_own[] = {SIGQUIT, SIGUSR1, SIGUSR2};
    for (size_t i = 0; has_command && i < COUNT_OF(commands_own); i++)
        sigaddset(&blocked, commands_own[i]);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    output_set_writer(write_unless_terminated);

    /* Later, its start would be among the events of the CPUs or the user. */
    if (has_command && measurement_target_kind(&measurement->options) != TARGET_COMMAND)
        witness_start();
    measurement->awaits_witness = has_command;
    measurement->signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    return measurement->signals >= 0 || fail_errno(error, "cannot catch signals");
}

int measurement_pending_signal(void)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(ending); i++)
        if (sigismember(&pending, ending[i]))
            return ending[i];
    return 0;
}

/* Run by a shell, the command would have led the group that got the signal. So if it has made a
 * group of its own, as `timeout` does, that one gets it too. */
static void pass_to_own_group(const struct workload *workload, int signal)
{
    if (!workload->ended && getpgid(workload->pid) == workload->pid)
        kill(-workload->pid, signal);
}

static bool ignores(pid_t pid, int signal)
{
    char *status = host_read(&(struct host){0}, "/proc/%d/status", pid);
    bool is_ignored =
        status && strtoull(status_field(status, "SigIgn"), NULL, 16) & BIT(signal - 1);
    free(status);
    return is_ignored;
}

/* A shell's background job ignores SIGINT unasked. If it still does, the signal was for uncork. */
static bool command_has_had(const struct measurement *measurement, int signal)
{
    return signal && witness_has_seen(signal) &&
           !(sigismember(&measurement->options.workload.inheritance->ignored, signal) &&
             ignores(measurement->workload.pid, signal));
}

static bool read_signal(const struct measurement *measurement, struct signalfd_siginfo *info)
{
    if (read(measurement->signals, info, sizeof *info) != sizeof *info)
        return false;
    if (info->ssi_signo == SIGTERM || info->ssi_signo == SIGHUP)
        was_terminated = true;
    return true;
}

static void take_ending_signal(struct measurement *measurement, const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    bool is_running = measurement->workload.pid && measurement->started_at;
    bool is_shared = is_running && ((signal == SIGINT && info->ssi_code == SI_KERNEL) ||
                                    command_has_had(measurement, signal));
    if (signal == SIGINT && measurement->reminder_at)
        return;
    if (is_shared)
        pass_to_own_group(&measurement->workload, signal);
    bool is_first = !measurement->signal;
    measurement->signal = signal;
    measurement->signal_reached_command = is_shared;
    measurement->was_signalled_again = !is_first;
    /* Whether Ctrl-C ends the command is for the command to say. */
    if (is_first && is_shared && signal == SIGINT)
        measurement->reminder_at = monotonic_ns() + REMINDER_DELAY;
    else
        measurement->ending = ENDING_SIGNAL;
}

void signals_take(struct measurement *measurement)
{
    struct signalfd_siginfo info;
    if (!read_signal(measurement, &info))
        return;
    if (info.ssi_signo == SIGCHLD) {
        if (measurement->workload.pid && workload_poll(&measurement->workload) &&
            !measurement->ending)
            measurement->ending = measurement->signal ? ENDING_SIGNAL : ENDING_COMMAND;
    } else if (info.ssi_signo == SIGINT && info.ssi_code != SI_KERNEL &&
               measurement->has_rendezvous && measurement->started_at && !measurement->signal) {
        measurement->ending = measurement->ending ?: ENDING_CLIENT;
    } else {
        take_ending_signal(measurement, &info);
    }
}

uint64_t signals_deadline(const struct measurement *measurement)
{
    if (measurement->awaits_witness)
        return WITNESS_DELAY;
    return measurement->reminder_at ? measurement->reminder_at - measurement->started_at : NEVER;
}

static void remind(const struct measurement *measurement)
{
    note(measurement->options.open.notes, "waiting for %s to end; Ctrl-C again sends it SIGTERM",
         measurement->workload.name);
}

void signals_keep_time(struct measurement *measurement, uint64_t now)
{
    if (measurement->ending || now < signals_deadline(measurement))
        return;
    if (measurement->awaits_witness) {
        measurement->awaits_witness = false;
        witness_start();
    } else {
        measurement->reminder_at = 0;
        remind(measurement);
    }
}

/* Returns when the command has ended, at a signal to uncork, or when the time is up. */
static bool await_command(struct measurement *measurement, int timeout_ms)
{
    while (!workload_poll(&measurement->workload)) {
        struct signalfd_siginfo info;
        struct pollfd signals = {.fd = measurement->signals, .events = POLLIN};
        if (poll(&signals, 1, timeout_ms) == 0 ||
            (read_signal(measurement, &info) && info.ssi_signo != SIGCHLD))
            return workload_poll(&measurement->workload);
    }
    return true;
}

/* Returns whether the command has ended. */
static bool let_command_end(struct measurement *measurement)
{
    if (measurement->has_rendezvous &&
        (measurement->ending == ENDING_CLIENT || measurement->ending == ENDING_TARGET))
        return await_command(measurement, -1);
    /* Some senders turn to the rest of the group only after uncork. */
    if (!measurement->signal_reached_command && !command_has_had(measurement, measurement->signal))
        return workload_poll(&measurement->workload);
    if (measurement->was_signalled_again)
        return await_command(measurement, GRACE_MS);

    if (await_command(measurement, REMINDER_DELAY / NS_PER_MS))
        return true;
    remind(measurement);
    return await_command(measurement, -1) || await_command(measurement, GRACE_MS);
}

void signals_end_command(struct measurement *measurement)
{
    struct workload *workload = &measurement->workload;
    if (let_command_end(measurement))
        return;
    measurement->command_was_ended = true;
    kill(workload->pid, SIGTERM);
    kill(workload->pid, SIGCONT);
    if (await_command(measurement, GRACE_MS))
        return;
    note(measurement->options.open.notes, "waiting for %s to end; interrupt again to kill it",
         workload->name);
    if (!await_command(measurement, -1))
        kill(workload->pid, SIGKILL);
    workload_wait(workload);
}
