#include "events/open.h"

#include "events/attr_text.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Leaves room for the files that are opened later. */
#define SPARE_DESCRIPTORS 64
#define LEAST_CLOCK_PERIOD 10000

static bool raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return false;
    /* Only root can go past the hard limit. */
    if (limit.rlim_cur == limit.rlim_max)
        limit.rlim_max *= 2;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

static void keep_spare_descriptors(int highest)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        (rlim_t)highest + SPARE_DESCRIPTORS > limit.rlim_cur)
        raise_descriptor_limit();
}

static pid_t subject_of(struct event_place place)
{
    return place.cgroup_fd >= 0 ? place.cgroup_fd : place.tid;
}

static unsigned long flags_for(struct event_place place)
{
    return PERF_FLAG_FD_CLOEXEC | (place.cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0);
}

int attr_open(const struct perf_event_attr *attr, struct event_place place)
{
    for (;;) {
        /* The kernel writes into an attr whose size it refuses. */
        struct perf_event_attr copy = *attr;
        int fd = (int)syscall(SYS_perf_event_open, &copy, subject_of(place), place.cpu,
                              place.group_fd, flags_for(place));
        if (fd >= 0)
            keep_spare_descriptors(fd);
        if (fd >= 0 || errno != EMFILE)
            return fd;
        if (!raise_descriptor_limit()) {
            errno = EMFILE;
            return -1;
        }
    }
}

struct perf_event_attr dummy_attr(void)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER7,
        .config = PERF_COUNT_SW_DUMMY,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
}

static int open_logged(const struct perf_event_attr *attr, struct event_place place,
                       struct output *log)
{
    int fd = attr_open(attr, place);
    if (!log)
        return fd;
    int cause = errno;
    put_attr_table(log, attr);
    put_format(log, "sys_perf_event_open: pid %d  cpu %d  group_fd %d  flags %#lx",
               subject_of(place), place.cpu, place.group_fd, flags_for(place));
    if (fd >= 0)
        put_format(log, " = %d\n", fd);
    else
        put_format(log, "\nsys_perf_event_open failed, error %d\n", -cause);
    output_flush(log);
    errno = cause;
    return fd;
}

/* Optional features, which an older kernel or a simpler PMU may refuse. */
enum feature {
    FEATURE_EXCLUDE_GUEST,
    FEATURE_INHERITED_READ,
    FEATURE_LOST_COUNT,
    FEATURE_BUILD_ID,
    FEATURE_WEIGHT_STRUCT,
    FEATURE_TEXT_POKE,
    FEATURE_CGROUP,
    FEATURE_BRANCH_INDEX,
    FEATURES
};

static const char *const loss_without[FEATURES] = {
    [FEATURE_INHERITED_READ] = "cannot read inherited counters, so new threads are left out",
    [FEATURE_LOST_COUNT] = "does not count lost samples, so the last of them may go unreported",
    [FEATURE_BUILD_ID] = "does not report build ids, so they are read from the files",
    [FEATURE_WEIGHT_STRUCT] = "gives a sample only one weight",
    [FEATURE_TEXT_POKE] = "does not report changes to its own code",
    [FEATURE_CGROUP] = "does not report cgroups in samples",
    [FEATURE_BRANCH_INDEX] = "does not report the index of branch records",
};

/* uncork asks for these by itself, and an older kernel's recording is as good without them. */
#define HARMLESS_LOSSES (BIT(FEATURE_LOST_COUNT) | BIT(FEATURE_BUILD_ID) | BIT(FEATURE_TEXT_POKE))

static void drop_feature(struct perf_event_attr *attr, enum feature feature, unsigned given)
{
    switch (feature) {
    case FEATURE_EXCLUDE_GUEST:
        attr->exclude_guest &= (given & GIVEN_SIDES) != 0;
        break;
    case FEATURE_INHERITED_READ:
        attr->inherit &= !(attr->sample_type & PERF_SAMPLE_READ);
        break;
    case FEATURE_LOST_COUNT:
        attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
        break;
    case FEATURE_BUILD_ID:
        attr->build_id = 0;
        break;
    case FEATURE_WEIGHT_STRUCT:
        if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
            attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
        break;
    case FEATURE_TEXT_POKE:
        attr->text_poke = 0;
        break;
    case FEATURE_CGROUP:
        attr->cgroup = 0;
        attr->sample_type &= ~(uint64_t)PERF_SAMPLE_CGROUP;
        break;
    default:
        attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX;
    }
}

struct open_attempt {
    struct event event; /* a copy, kept only if it opens */
    struct event_place place;
    const struct open_options *options;
    uint64_t dropped; /* a bit for each feature */
    bool became_clock;
};

static struct perf_event_attr attr_without(const struct event *event, uint64_t dropped)
{
    struct perf_event_attr attr = event->attr;
    for (enum feature feature = 0; feature < FEATURES; feature++)
        if (dropped & BIT(feature))
            drop_feature(&attr, feature, event->given);
    return attr;
}

static int try_without(const struct open_attempt *attempt, uint64_t dropped)
{
    struct perf_event_attr attr = attr_without(&attempt->event, dropped);
    return open_logged(&attr, attempt->place, attempt->options->log);
}

static bool drop_kernel(struct open_attempt *attempt)
{
    struct event *event = &attempt->event;
    struct perf_event_attr *attr = &event->attr;
    if (!attr->exclude_kernel && !(event->given & GIVEN_LEVELS) && !event->cpu_wide) {
        attr->exclude_kernel = attr->exclude_hv = 1;
        event->user_only = true;
    } else if (!attr->exclude_kernel || !(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
               attr->exclude_callchain_kernel) {
        return false;
    }
    attr->exclude_callchain_kernel = (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
    return true;
}

static bool drop_precision(struct open_attempt *attempt)
{
    if (!attempt->event.most_precise || !attempt->event.attr.precise_ip)
        return false;
    attempt->event.attr.precise_ip--;
    return true;
}

static bool drop_all_features(struct open_attempt *attempt)
{
    if (attempt->dropped)
        return false;
    for (enum feature feature = 0; feature < FEATURES; feature++) {
        struct perf_event_attr attr = attr_without(&attempt->event, BIT(feature));
        if (memcmp((const char *)&attr, (const char *)&attempt->event.attr, sizeof attr) != 0)
            attempt->dropped |= BIT(feature);
    }
    return attempt->dropped != 0;
}

static bool replace_cycles(struct open_attempt *attempt)
{
    struct event *event = &attempt->event;
    if (!attempt->options->sampling || event->pmu ||
        !event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
        return false;
    event->attr.type = PERF_TYPE_SOFTWARE;
    event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
    event->attr.precise_ip = 0;
    event->unit = "msec";
    event->scale = 1e-6;
    return attempt->became_clock = true;
}

static bool apply_fallback(struct open_attempt *attempt, int cause)
{
    switch (cause) {
    case EACCES:
    case EPERM:
        return drop_kernel(attempt);
    case EINVAL:
    case E2BIG:
        return drop_all_features(attempt) || drop_precision(attempt);
    case EOPNOTSUPP:
        return drop_precision(attempt) || drop_all_features(attempt) || replace_cycles(attempt);
    case ENOENT:
    case ENODEV:
    case ENXIO:
        return replace_cycles(attempt) || drop_precision(attempt);
    default:
        return false;
    }
}

/* The kernel does not say which feature it refused, so all were dropped at once. Try to restore
 * each one. */
static void restore_features(struct open_attempt *attempt)
{
    for (enum feature feature = 0; feature < FEATURES; feature++) {
        int fd = attempt->dropped & BIT(feature)
                     ? try_without(attempt, attempt->dropped ^ BIT(feature))
                     : -1;
        if (fd >= 0) {
            attempt->dropped ^= BIT(feature);
            close(fd);
        }
    }
}

static const char *name_after_fallbacks(struct event_list *list, const struct open_attempt *attempt)
{
    const struct event *event = &attempt->event;
    const char *name = event->name;
    if (event->given & GIVEN_NAME)
        return name;
    if (attempt->became_clock) {
        const char *levels = !(event->given & GIVEN_LEVELS) ? ""
                             : event->attr.exclude_kernel   ? ":u"
                             : event->attr.exclude_user     ? ":k"
                                                            : "";
        name = arena_printf(&list->arena, "cpu-clock%s", levels);
    }
    if (!event->user_only)
        return name;
    /* Add the letter to any modifiers that the name already has. */
    const char *last = name + strlen(name);
    while (last > name && strchr("IGHpPSDWebR", last[-1]))
        last--;
    bool joins = last > name && (last[-1] == ':' || last[-1] == '/');
    return arena_printf(&list->arena, "%s%su", name, joins ? "" : ":");
}

static void report_fallbacks(struct event_list *list, const struct open_attempt *attempt)
{
    const struct notes *notes = attempt->options->notes;
    bool user_only_is_news = attempt->event.user_only && attempt->options->sampling;
    vec_for_each (other, &list->all)
        user_only_is_news &= !other->user_only;

    if (attempt->became_clock && attempt->event.implicit)
        note(notes,
             NOTICE_PREFIX "this machine has no cycle counter to sample, so cpu-clock was sampled");
    else if (attempt->became_clock)
        note(notes, "this machine cannot sample %s, so cpu-clock is sampled", attempt->event.name);
    if (user_only_is_news)
        note(notes,
             NOTICE_PREFIX "only user space is measured; for the kernel too, run as root or after: "
                           "sudo sysctl kernel.perf_event_paranoid=1");
    for (enum feature feature = 0; feature < FEATURES; feature++)
        if (attempt->dropped & ~list->reported_losses & BIT(feature) && loss_without[feature])
            note(notes, "%sthis kernel %s", HARMLESS_LOSSES & BIT(feature) ? NOTICE_PREFIX : "",
                 loss_without[feature]);
    list->reported_losses |= attempt->dropped;
}

/* The kernel accepts a shorter period, and even reports it in each sample, but samples no
 * faster. */
static bool raise_clock_period(struct open_attempt *attempt)
{
    struct perf_event_attr *attr = &attempt->event.attr;
    if (!event_is_clock(&attempt->event) || attr->freq || !attr->sample_period ||
        attr->sample_period >= LEAST_CLOCK_PERIOD)
        return false;
    note(attempt->options->notes, "sampling every %d ns, which is the least period of a clock",
         LEAST_CLOCK_PERIOD);
    attr->sample_period = LEAST_CLOCK_PERIOD;
    return true;
}

static int open_with_fallbacks(struct open_attempt *attempt)
{
    if (attempt->event.most_precise && attempt->options->sampling)
        attempt->event.attr.precise_ip = 3;
    int fd;
    while ((fd = try_without(attempt, attempt->dropped)) < 0) {
        if (apply_fallback(attempt, errno))
            continue;
        /* Some PMUs cannot tell user space from the kernel: then privileges are what is missing. */
        if (errno == EINVAL && attempt->event.user_only &&
            attempt->event.attr.type >= PERF_TYPE_MAX)
            errno = EACCES;
        return -1;
    }
    if (!raise_clock_period(attempt) && __builtin_popcountll(attempt->dropped) < 2)
        return fd;
    close(fd);
    restore_features(attempt);
    return try_without(attempt, attempt->dropped);
}

int event_open(struct event_list *list, struct event *event, struct event_place place,
               const struct open_options *options)
{
    if (event->accepted)
        return open_logged(&event->attr, place, options->log);

    struct open_attempt attempt = {.event = *event, .place = place, .options = options};
    int fd = open_with_fallbacks(&attempt);
    if (fd < 0)
        return -1;
    report_fallbacks(list, &attempt);
    *event = attempt.event;
    event->attr = attr_without(event, attempt.dropped);
    event->name = name_after_fallbacks(list, &attempt);
    event->accepted = true;
    return fd;
}
