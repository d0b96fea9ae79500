/* Usage: guest CASE [ARGUMENTS]
 *
 * Uses libuncork in the ways in which a library can harm its host. Prints what it finds. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <uncork/uncork.h>
#include <unistd.h>

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += *entry->d_name != '.';
    if (folder)
        closedir(folder);
    return count;
}

/* Returns a sum over all samples and their names, or 0 with an error. */
static size_t read_rest(struct uncork_recording *recording, struct uncork_error *error)
{
    size_t sum = 1;
    while (uncork_recording_next(recording)) {
        const struct uncork_frame *frame;
        for (size_t depth = 0; (frame = uncork_recording_frame(recording, depth)); depth++)
            sum += 1 + frame->line + strlen(frame->function ?: "");
    }
    bool is_sound = uncork_recording_check(recording, error);
    sum += strlen(uncork_recording_warnings(recording));
    uncork_recording_close(recording);
    return is_sound ? sum : 0;
}

static size_t read_recording(struct uncork_error *error)
{
    struct uncork_recording *recording = uncork_recording_open("perf.data", error);
    return recording ? read_rest(recording, error) : 0;
}

static size_t measure(uint64_t period, struct uncork_error *error)
{
    struct uncork_workload *workload = uncork_workload_prepare((char *[]){"true", NULL}, error);
    struct uncork_event_options options = {
        .size = sizeof options, .workload = workload, .period = period};
    struct uncork_events *events =
        workload ? uncork_events_open("page-faults:u,task-clock:u", &options, error) : NULL;
    bool ok = events && uncork_workload_start(workload, error) && !uncork_workload_wait(workload);
    while (ok && uncork_events_next(events))
        continue;
    ok = ok && uncork_events_stop(events, error) &&
         (period || (uncork_events_read(events, error) && uncork_events_count(events, 1)));
    if (events)
        uncork_events_warnings(events);
    uncork_events_close(events);
    uncork_workload_close(workload);
    return ok;
}

/* Prints the result or the error, and how many descriptors were left open. */
static void use(const char *what)
{
    struct uncork_error error = {0};
    int lowest = dup(STDIN_FILENO);
    close(lowest);
    size_t result = strcmp(what, "recording") == 0
                        ? read_recording(&error)
                        : measure(strcmp(what, "samples") == 0 ? 100000 : 0, &error);
    int left = 0;
    for (int fd = lowest; fd < 256; fd++)
        left += fcntl(fd, F_GETFD) >= 0;
    printf("%zu %d %s\n", result, left, result ? "" : error.message);
}

static void shrink(const char *path)
{
    struct uncork_error error = {0};
    struct uncork_recording *recording = uncork_recording_open("perf.data", &error);
    for (int i = 0; i < 5; i++)
        uncork_recording_next(recording);
    int threads = count_entries("/proc/self/task");
    int failure = truncate(path, 0);
    size_t sum = read_rest(recording, &error);
    printf("%d %d %s\n", threads, failure, sum ? "" : error.message);
}

static void hold_pipe(void)
{
    int closing[2];
    int lasting[2];
    if (pipe2(closing, O_CLOEXEC | O_NONBLOCK) < 0 || pipe(lasting) < 0 || dup2(lasting[1], 9) < 0)
        return;
    struct uncork_workload *workload =
        uncork_workload_prepare((char *[]){"sh", "-c", "echo >&9", NULL}, NULL);
    close(closing[1]);
    char byte;
    ssize_t got = read(closing[0], &byte, 1);
    uncork_workload_start(workload, NULL);
    printf("%zd %d\n", got, uncork_workload_wait(workload));
    uncork_workload_close(workload);
}

static void lose_status(const char *how)
{
    if (strcmp(how, "ignored") == 0)
        signal(SIGCHLD, SIG_IGN);
    char *scripts[] = {"exit 7", "kill -KILL $$"};
    for (size_t i = 0; i < 2; i++) {
        struct uncork_workload *workload =
            uncork_workload_prepare((char *[]){"sh", "-c", scripts[i], NULL}, NULL);
        uncork_workload_start(workload, NULL);
        if (strcmp(how, "reaped") == 0)
            wait(NULL);
        int status = uncork_workload_wait(workload);
        printf("%d ", status < 0 ? -errno : status);
        uncork_workload_close(workload);
    }
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "use") == 0)
        use(argv[2]);
    else if (strcmp(argv[1], "shrink") == 0)
        shrink(argv[2]);
    else if (strcmp(argv[1], "status") == 0)
        lose_status(argv[2]);
    else
        hold_pipe();
    return 0;
}
