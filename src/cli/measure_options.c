#include "cli/measure_options.h"

#include "base/escape.h"
#include "base/text.h"
#include "events/parse.h"
#include "host/privileges.h"

#include <limits.h>
#include <pwd.h>
#include <unistd.h>

static bool parse_event(void *field, const char *text, struct error *error)
{
    vec_push(&((struct event_options *)field)->words, (struct event_word){text});
    return true;
}

static bool parse_filter(void *field, const char *text, struct error *error)
{
    vec_push(&((struct event_options *)field)->words, (struct event_word){text, .is_filter = true});
    return true;
}

#define FIELD(member) offsetof(struct event_options, member)
const struct option event_option_table[] = {
    {'e', "event", "EVENTS", "what to measure; 'uncork list' has the names", parse_event},
    {0, "filter", "FILTER", "keep only these hits of the tracepoints in the -e before",
     parse_filter},
    FLAG(0, "all-user", all_user, "measure only user space"),
    FLAG(0, "all-kernel", all_kernel, "measure only the kernel"),
    {0},
};
#undef FIELD

static bool parse_ids(void *field, const char *text, struct error *error)
{
    pid_vec *ids = field;
    char *copy = xstrdup(text);
    bool valid = false;
    for (char *rest = copy, *item; (item = next_item(&rest, ", \n"));) {
        uint64_t id;
        valid = parse_u64(item, &id) && id > 0 && id <= INT_MAX;
        if (!valid)
            break;
        bool repeated = false;
        vec_for_each (other, ids)
            repeated |= *other == (pid_t)id;
        if (!repeated)
            vec_push(ids, (pid_t)id);
    }
    free(copy);
    return valid || fail(error, "'%s' is not a list of ids, such as 1234,1240", text);
}

static bool parse_cpus(void *field, const char *text, struct error *error)
{
    cpu_set *cpus = field;
    return cpus_parse(cpus, text, error) && (cpus->count || fail(error, "names no CPU"));
}

static bool parse_cgroups(void *field, const char *text, struct error *error)
{
    struct target_options *options = field;
    for (const char *name = text, *end = ""; name; name = *end ? end + 1 : NULL) {
        end = strchrnul(name, ',');
        vec_push(&options->cgroups, xstrndup(name, (size_t)(end - name)));
    }
    return true;
}

static bool parse_user(void *field, const char *text, struct error *error)
{
    struct target_options *options = field;
    const struct passwd *entry = getpwnam(text);
    uint64_t uid = entry ? entry->pw_uid : 0;
    if (!entry && (!parse_u64(text, &uid) || uid >= UINT32_MAX))
        return fail(error, "there is no user '%s'", text);
    options->uid = (uid_t)uid;
    options->has_uid = true;
    return true;
}

#define FIELD(member) offsetof(struct target_options, member)
const struct option target_option_table[] = {
    OPTION('p', "pid", "PIDS", pids, parse_ids, "running processes, with all their threads"),
    FLAG(0, "descendants", descendants,
         "also the children that those already have, as profile does"),
    OPTION('t', "tid", "TIDS", tids, parse_ids, "running threads"),
    {'u', "uid", "USER", "all running processes of a user", parse_user},
    FLAG('a', "all-cpus", all_cpus, "everything on every CPU"),
    OPTION('C', "cpu", "CPUS", cpus, parse_cpus, "everything on these CPUs, such as 0-3,8"),
    {'G', "cgroup", "NAMES", "only within a cgroup: one for all events, or one for each",
     parse_cgroups},
    FLAG('i', "no-inherit", no_inherit, "leave out new threads and children"),
    {0},
};
#undef FIELD

static bool parse_delay(void *field, const char *text, struct error *error)
{
    return schedule_parse(field, text, error);
}

static bool parse_fd(void *field, const char *text, struct error *error)
{
    struct optional_fd *fd = field;
    fd->given = !text_equal(text, "-1");
    return !fd->given || parse_int_option(&fd->fd, text, error);
}

#define FIELD(member) offsetof(struct control_options, member)
const struct option control_option_table[] = {
    OPTION('D', "delay", "MS", schedule, parse_delay,
           "start after MS milliseconds; -1 starts paused;\nA-B,C-D measures only those ranges"),
    OPTION(0, "control", "CHANNEL", channel, parse_text_option,
           "obey enable, disable, stop and other commands\nfrom fd:CTL[,ACK] or fifo:CTL[,ACK]"),
    OPTION(0, "ctl-fd", "N", byte_fd, parse_fd,
           "resume at the byte r from descriptor N, pause at p"),
    OPTION(0, "ctl-fd-ack", "M", byte_ack_fd, parse_fd, "answer each with a on descriptor M"),
    OPTION('w', "wait-on", "PATH", wait_on, parse_text_option,
           "measure the program that sends its pid to this socket"),
    {0},
};
#undef FIELD

static bool apply_levels(const struct event_options *options, struct event_list *events,
                         size_t first, struct error *error)
{
    if (options->all_user && options->all_kernel)
        return fail(error, "give either --all-user or --all-kernel");
    for (size_t i = first; (options->all_user || options->all_kernel) && i < events->all.count;
         i++) {
        events->all.items[i].attr.exclude_kernel = options->all_user;
        events->all.items[i].attr.exclude_user = options->all_kernel;
        events->all.items[i].given |= GIVEN_LEVELS;
    }
    return true;
}

bool event_options_add_implicit(const struct event_options *options, const char *text,
                                const struct host *host, struct event_list *events,
                                struct error *error)
{
    size_t first = events->all.count;
    if (!events_parse(events, text, host, error))
        return false;
    for (size_t i = first; i < events->all.count; i++)
        events->all.items[i].implicit = true;
    return apply_levels(options, events, first, error);
}

/* To keep to a frequency, the kernel samples cycles in user space the faster the more time a thread
 * spends in the kernel. That time would then pass for user time. */
const char *usual_sampled_event(const struct invocation *invocation,
                                const struct sampling_options *sampling)
{
    struct privileges privileges = privileges_read(&invocation->host);
    bool needs_cycles = sampling->period || sampling->branch_type || sampling->weights ||
                        sampling->addresses || sampling->stacks.method == STACKS_BRANCHES ||
                        text_equal(base_name(invocation->command_line[0]), "perf");
    bool hides_kernel = !needs_cycles && !privileges_allow(&privileges, PARANOID_KERNEL);
    return sampling->waits || hides_kernel ? "cpu-clock" : "cycles";
}

bool event_options_parse(const struct event_options *options, const char *defaults,
                         const struct host *host, struct event_list *events, struct error *error)
{
    if (!options->words.count && defaults)
        return event_options_add_implicit(options, defaults, host, events, error);
    size_t first = events->all.count;
    size_t latest = first;
    vec_for_each (word, &options->words) {
        latest = word->is_filter ? latest : events->all.count;
        if (!(word->is_filter ? events_add_filter(events, latest, word->text, error)
                              : events_parse(events, word->text, host, error)))
            return false;
    }
    return apply_levels(options, events, first, error);
}

static void announce(void *context, const char *line)
{
    struct output out = output_to_fd(STDERR_FILENO, "standard error");
    put_escaped(&out, line, ESCAPE_TERMINAL);
    put_char(&out, '\n');
    struct error nowhere_to_report;
    output_close(&out, &nowhere_to_report);
}

struct measurement_options measurement_options_for(struct invocation *invocation,
                                                   struct event_list *events,
                                                   const struct target_options *target,
                                                   const struct control_options *control)
{
    static const struct notes announcements = {.say = announce};
    return (struct measurement_options){
        .events = events,
        .target = target,
        .control = control,
        .workload = {.command = invocation->arguments, .inheritance = &invocation->inheritance},
        .open = {.host = &invocation->host, .notes = &notes_to_stderr},
        .announcements = &announcements,
    };
}

void measure_options_free(struct event_options *events, struct target_options *target,
                          struct control_options *control)
{
    vec_free(&events->words);
    target_options_free(target);
    vec_free(&control->schedule.switches);
}
