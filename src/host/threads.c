#include "host/threads.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

void threads_of_process(const struct host *host, pid_t pid, pid_vec *tids)
{
    struct listing listing;
    host_list(host, &listing, "/proc/%d/task", pid);
    uint64_t tid;
    vec_for_each (name, &listing.names)
        if (parse_u64(*name, &tid))
            vec_push(tids, (pid_t)tid);
    listing_free(&listing);
}

void processes_of_user(const struct host *host, uid_t uid, pid_vec *pids)
{
    struct listing listing;
    host_list(host, &listing, "/proc");
    uint64_t pid;
    struct thread_status status;
    vec_for_each (name, &listing.names)
        if (parse_u64(*name, &pid) && thread_read_status(host, (pid_t)pid, &status) &&
            status.uid == uid)
            vec_push(pids, (pid_t)pid);
    listing_free(&listing);
}

const char *status_field(const char *status, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = status; *line; line += *line == '\n') {
        if (starts_with(line, name) && line[length] == ':')
            return line + length + 1 + (line[length + 1] == '\t');
        line = strchrnul(line, '\n');
    }
    return "";
}

static uint64_t status_number(const char *status, const char *name)
{
    return strtoull(status_field(status, name), NULL, 10);
}

bool thread_read_status(const struct host *host, pid_t tid, struct thread_status *status)
{
    char *text = host_read(host, "/proc/%d/status", tid);
    if (!text)
        return false;
    *status = (struct thread_status){
        .state = *status_field(text, "State"),
        .pid = (pid_t)status_number(text, "Tgid"),
        .uid = (uid_t)status_number(text, "Uid"),
        .context_switches = status_number(text, "voluntary_ctxt_switches") +
                            status_number(text, "nonvoluntary_ctxt_switches"),
    };
    const char *name = status_field(text, "Name");
    snprintf(status->name, sizeof status->name, "%.*s", (int)strcspn(name, "\n"), name);
    free(text);
    return true;
}

static uint64_t number_at(const char *words, unsigned index)
{
    while (index-- && *words)
        words += strcspn(words, " ") + (strchr(words, ' ') != NULL);
    return strtoull(words, NULL, 10);
}

bool thread_read_activity(const struct host *host, pid_t tid, struct thread_activity *activity)
{
    enum { STAT_USER_TICKS = 11, STAT_SYSTEM_TICKS = 12 }; /* counted from the state */
    enum { SCHEDSTAT_CPU_NS = 0, SCHEDSTAT_TURNS = 2 };

    char *stat = host_read(host, "/proc/%d/task/%d/stat", tid, tid);
    const char *state = stat ? strrchr(stat, ')') : NULL;
    if (!state || strlen(state) < 3) {
        free(stat);
        return false;
    }
    state += 2;
    uint64_t ticks = number_at(state, STAT_USER_TICKS) + number_at(state, STAT_SYSTEM_TICKS);
    activity->at_rest = *state != 'R' && *state != 'D';
    activity->cpu_ns = ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
    activity->has_run = activity->at_rest || ticks;
    free(stat);

    /* Much finer, but not every kernel has it. */
    char *schedstat = host_read(host, "/proc/%d/task/%d/schedstat", tid, tid);
    if (schedstat && number_at(schedstat, SCHEDSTAT_TURNS)) {
        activity->cpu_ns = number_at(schedstat, SCHEDSTAT_CPU_NS);
        activity->has_run = true;
    }
    free(schedstat);
    return true;
}
