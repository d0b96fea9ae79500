/* Each finding comes from trying the thing where that is possible, and nothing is changed. */
#include "base/escape.h"
#include "base/io.h"
#include "base/text.h"
#include "cli/commands.h"
#include "events/catalog.h"
#include "events/open.h"
#include "events/vendor.h"
#include "host/pmu.h"
#include "host/privileges.h"
#include "host/tracefs.h"
#include "record/same_cpu/obstacles.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define SUBJECT_WIDTH 20
#define VERDICT_WIDTH 9
/* Enough for the stack copies of a few dozen samples on each CPU. */
#define COMFORTABLE_RING (2 * MIB)

enum verdict { YES, LIMITED, NO };

struct doctor {
    const struct host *host;
    struct privileges privileges;
    struct output out;
    bool can_measure;
};

static PRINTF_LIKE(4) void finding(struct doctor *doctor, const char *subject, enum verdict verdict,
                                   const char *format, ...)
{
    static const char *const words[] = {[YES] = "yes", [LIMITED] = "limited", [NO] = "no"};
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_format(&doctor->out, "%-*s%-*s", SUBJECT_WIDTH, subject, VERDICT_WIDTH, words[verdict]);
    put_escaped(&doctor->out, text, ESCAPE_TERMINAL);
    put_char(&doctor->out, '\n');
}

static PRINTF_LIKE(2) void remedy(struct doctor *doctor, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_format(&doctor->out, "%*s-> ", SUBJECT_WIDTH + VERDICT_WIDTH, "");
    put_escaped(&doctor->out, text, ESCAPE_TERMINAL);
    put_char(&doctor->out, '\n');
}

static void refusal(struct doctor *doctor, const char *subject, const struct error *error)
{
    finding(doctor, subject, NO, "%s", error->cause);
    if (*error->remedy)
        remedy(doctor, "%s", error->remedy);
}

static bool check_event(struct doctor *doctor, const char *subject, const char *event,
                        const char *benefit)
{
    struct error why_not;
    bool opens = event_availability(event, doctor->host, &why_not) >= USER_SPACE_ONLY;
    if (opens)
        finding(doctor, subject, YES, "%s", benefit);
    else
        refusal(doctor, subject, &why_not);
    return opens;
}

static void check_privileges(struct doctor *doctor)
{
    const struct privileges *privileges = &doctor->privileges;
    bool is_locked = !doctor->can_measure && privileges_may_forbid_all(privileges);
    if (!privileges->has_perf_events)
        finding(doctor, "Paranoid level", NO, "there is no kernel.perf_event_paranoid to be read");
    else if (is_locked)
        finding(doctor, "Paranoid level", NO,
                "kernel.perf_event_paranoid is %d, which only CAP_SYS_ADMIN overrides",
                privileges->paranoid);
    else
        finding(doctor, "Paranoid level",
                privileges_allow(privileges, PARANOID_CPU_WIDE)      ? YES
                : privileges_allow(privileges, PARANOID_OWN_THREADS) ? LIMITED
                                                                     : NO,
                "kernel.perf_event_paranoid is %d%s", privileges->paranoid,
                privileges->perfmon ? ", which capabilities override" : "");

    if (privileges->perfmon) {
        finding(doctor, "Capabilities", YES, "%s",
                privileges->sys_admin ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
    } else if (privileges->in_user_namespace) {
        finding(doctor, "Capabilities", NO, "those of a user namespace do not count");
    } else {
        finding(doctor, "Capabilities", NO, "neither CAP_PERFMON nor CAP_SYS_ADMIN");
        if (getuid())
            remedy(doctor,
                   "run as root, or after: %ssudo setcap cap_perfmon,cap_ipc_lock,cap_syslog+ep "
                   "$(command -v uncork)",
                   is_locked ? "sudo sysctl kernel.perf_event_paranoid=2 && " : "");
        else
            remedy(doctor, "start the container with --cap-add %s",
                   is_locked ? "SYS_ADMIN" : "PERFMON");
    }

    finding(doctor, "System calls", privileges->seccomp_filter && !doctor->can_measure ? NO : YES,
            "%s",
            !privileges->seccomp_filter ? "no seccomp filter"
            : doctor->can_measure       ? "a seccomp filter, which allows perf_event_open"
                                  : "a seccomp filter, which may be what forbids perf_event_open");
}

static void check_whole_cpus(struct doctor *doctor)
{
    struct event event = {.name = "dummy", .attr = dummy_attr()};
    struct event_place place = place_of_thread(-1);
    place.cpu = MAX(sched_getcpu(), 0);
    int fd = attr_open(&event.attr, place);
    if (fd >= 0) {
        finding(doctor, "Whole CPUs", YES, "-a, -C and -G");
        close(fd);
        return;
    }
    struct error why_not;
    explain_open_failure(&event, place, errno, doctor->host, &why_not);
    refusal(doctor, "Whole CPUs", &why_not);
}

static void check_hardware(struct doctor *doctor)
{
    struct pmus pmus;
    pmus_read(&pmus, doctor->host);
    struct output names = output_to_memory();
    put_text(&names, "cycles, instructions and more");
    vec_for_each (pmu, &pmus.all)
        if (pmu->is_core)
            put_format(&names, "; PMU %s", pmu->name);
    if (!pmus.core_count) {
        finding(doctor, "Hardware counters", NO,
                "this machine has no PMU, so cpu-clock is sampled");
        remedy(doctor, "in a virtual machine, have the host pass one on: qemu -cpu host,pmu=on");
    } else if (check_event(doctor, "Hardware counters", "cycles", output_text(&names)) &&
               vendor_names_lack()) {
        finding(doctor, "Vendors' names", NO, "they need %s", vendor_names_lack());
    }
    vec_free(&names.buffer);
    pmus_free(&pmus);
}

static void check_locked_memory(struct doctor *doctor)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (doctor->privileges.ipc_lock || doctor->privileges.paranoid < 0 ||
        limit.rlim_max == RLIM_INFINITY) {
        finding(doctor, "Locked memory", YES, "no limit on the rings for samples");
        return;
    }
    int64_t granted = host_read_number(doctor->host, 0, "/proc/sys/kernel/perf_event_mlock_kb");
    uint64_t each =
        (uint64_t)granted * KIB + limit.rlim_max / (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    finding(doctor, "Locked memory", each > COMFORTABLE_RING ? YES : LIMITED,
            "%s a CPU for the rings for samples", format_size(each).text);
    if (each <= COMFORTABLE_RING)
        remedy(doctor, "sudo sysctl kernel.perf_event_mlock_kb=4100");
}

static void check_tracepoints(struct doctor *doctor)
{
    struct tracefs tracefs;
    struct error why_not;
    if (tracefs_find(&tracefs, doctor->host, &why_not))
        finding(doctor, "Tracepoints", YES, "tracefs is at %s", tracefs.path);
    else if (why_not.code == ENOENT && doctor->privileges.sys_admin &&
             host_exists(doctor->host, "/sys/kernel/tracing"))
        finding(doctor, "Tracepoints", YES, "tracefs is not mounted, but will be when needed");
    else
        refusal(doctor, "Tracepoints", &why_not);
}

static void check_kernel_symbols(struct doctor *doctor)
{
    /* Hidden addresses read as 0; so may a few real ones at the start, of variables for each CPU.
     */
    int fd = host_open(doctor->host, O_RDONLY, "/proc/kallsyms");
    FILE *symbols = fd < 0 ? NULL : fdopen(fd, "r");
    char line[1024];
    bool visible = false;
    for (int left = 2000; symbols && left && !visible && fgets(line, sizeof line, symbols); left--)
        visible = strtoull(line, NULL, 16) != 0;
    if (symbols)
        fclose(symbols);

    finding(doctor, "Kernel symbols", visible ? YES : NO, "/proc/kallsyms %s",
            visible   ? "has their addresses"
            : symbols ? "hides their addresses"
                      : "cannot be read");
    if (symbols && !visible)
        remedy(doctor, "sudo sysctl kernel.kptr_restrict=0%s",
               doctor->privileges.paranoid > PARANOID_KERNEL ? " kernel.perf_event_paranoid=1"
                                                             : "");
}

static void check_same_cpu_read(struct doctor *doctor)
{
    bool affects_all;
    enum same_cpu_obstacle obstacle = foresee_obstacle(doctor->host, &affects_all);
    if (!obstacle) {
        finding(doctor, "Deep stacks", YES,
                "read beyond the kernel's copy, and Go's across switches");
        return;
    }
    struct obstacle_text text = explain_obstacle(obstacle, doctor->host);
    finding(doctor, "Deep stacks", affects_all ? NO : LIMITED, "%s", text.cause);
    remedy(doctor, "%s", text.remedy);
}

static int run_doctor(struct invocation *invocation)
{
    int status;
    if (!command_parse(invocation, NULL, &status))
        return status;
    if (*invocation->arguments)
        return usage_error(invocation, "doctor takes no arguments");
    struct doctor doctor = {.host = &invocation->host,
                            .privileges = privileges_read(&invocation->host),
                            .out = output_to_fd(STDOUT_FILENO, "standard output")};

    doctor.can_measure = check_event(&doctor, "Your programs", "task-clock", "in user space");
    check_event(&doctor, "The kernel", "context-switches:k", "its part in what they do");
    check_whole_cpus(&doctor);
    check_hardware(&doctor);
    check_event(&doctor, "Breakpoints", "mem:0x1000:w", "mem:ADDRESS events");
    check_tracepoints(&doctor);
    check_kernel_symbols(&doctor);
    if (doctor.can_measure)
        check_same_cpu_read(&doctor);
    put_char(&doctor.out, '\n');
    check_privileges(&doctor);
    check_locked_memory(&doctor);
    return finish_output(&doctor.out, doctor.can_measure ? STATUS_OK : STATUS_FAILURE);
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Tell what this user can measure here, and how to allow more",
    .usage = "",
    .example = "uncork doctor",
    .syntax = {(const struct option_group[]){{0}}},
    .run = run_doctor,
};
