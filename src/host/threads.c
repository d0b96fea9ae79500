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
            (uid == ANY_USER || status.uid == uid))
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

long status_last_number(const char *status, const char *name, long fallback)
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

static uint64_t ticks_at(const char *words, unsigned index)
{
    return number_at(words, index) * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* The fields of a stat file, counted from the state, which follows the name. */
enum { STAT_USER = 11, STAT_SYSTEM, STAT_CHILDREN_USER, STAT_CHILDREN_SYSTEM };

/* Takes and frees the text of a stat file. Returns the state, or 0 if there is no text. */
static char add_stat_times(char *stat, bool with_children, struct cpu_times *times)
{
    const char *fields = stat ? strrchr(stat, ')') : NULL;
    char state = 0;
    if (fields && fields[1]) {
        fields += strlen(") ");
        state = *fields;
        times->user_ns += ticks_at(fields, STAT_USER);
        times->system_ns += ticks_at(fields, STAT_SYSTEM);
        times->user_ns += with_children ? ticks_at(fields, STAT_CHILDREN_USER) : 0;
        times->system_ns += with_children ? ticks_at(fields, STAT_CHILDREN_SYSTEM) : 0;
    }
    free(stat);
    return state;
}

static char *read_thread_stat(const struct host *host, pid_t tid)
{
    return host_read(host, "/proc/%d/task/%d/stat", tid, tid);
}

bool thread_read_place(const struct host *host, pid_t tid, struct thread_place *place)
{
    enum { PROCESSOR_AFTER_STATE = 36 };
    char *stat = read_thread_stat(host, tid);
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    bool is_there = name_end && name_end[1];
    if (is_there)
        *place = (struct thread_place){.cpu = (int)number_at(name_end + 2, PROCESSOR_AFTER_STATE),
                                       .is_runnable = name_end[2] == 'R'};
    free(stat);
    return is_there;
}

bool add_process_times(const struct host *host, pid_t pid, struct cpu_times *times)
{
    return add_stat_times(host_read(host, "/proc/%d/stat", pid), true, times);
}

bool add_thread_times(const struct host *host, pid_t tid, struct cpu_times *times)
{
    return add_stat_times(read_thread_stat(host, tid), false, times);
}

bool add_cpu_times(const struct host *host, int cpu, struct cpu_times *times)
{
    enum { USER, NICE, SYSTEM };
    char label[32] = "cpu  ";
    if (cpu >= 0)
        snprintf(label, sizeof label, "cpu%d ", cpu);
    char *stat = host_read(host, "/proc/stat");
    const char *line = stat ? strstr(stat, label) : NULL;
    if (line) {
        times->user_ns +=
            ticks_at(line + strlen(label), USER) + ticks_at(line + strlen(label), NICE);
        times->system_ns += ticks_at(line + strlen(label), SYSTEM);
    }
    free(stat);
    return line != NULL;
}

bool thread_read_activity(const struct host *host, pid_t tid, struct thread_activity *activity)
{
    enum { SCHEDSTAT_CPU_NS = 0, SCHEDSTAT_TURNS = 2 };
    struct cpu_times times = {0};
    char state = add_stat_times(read_thread_stat(host, tid), false, &times);
    if (!state)
        return false;
    activity->at_rest = state != 'R' && state != 'D';
    activity->cpu_ns = times.user_ns + times.system_ns;
    activity->has_run = activity->at_rest || activity->cpu_ns;

    /* Much finer, but not every kernel has it. */
    char *schedstat = host_read(host, "/proc/%d/task/%d/schedstat", tid, tid);
    if (schedstat && number_at(schedstat, SCHEDSTAT_TURNS)) {
        activity->cpu_ns = number_at(schedstat, SCHEDSTAT_CPU_NS);
        activity->has_run = true;
    }
    free(schedstat);
    return true;
}
