#include "base/text.h"
#include "events/descriptors.h"
#include "events/parse.h"
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct host bare_machine = {.root = "/nonexistent"};

/* The tests stand in for the kernel, to be an older one or to have a PMU. */
static int (*refusal_of)(const struct perf_event_attr *attr, bool in_group);

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    assert_int_equal(number, SYS_perf_event_open);
    va_list arguments;
    va_start(arguments, number);
    const struct perf_event_attr *attr = va_arg(arguments, const struct perf_event_attr *);
    (void)va_arg(arguments, pid_t);
    (void)va_arg(arguments, int);
    int group_fd = va_arg(arguments, int);
    va_end(arguments);
    errno = refusal_of(attr, group_fd >= 0);
    return errno ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

struct opening {
    struct event_list events;
    struct output said;
    struct error error;
};

static void keep_note(void *context, const char *message)
{
    put_format(context, "%s\n", message);
}

static struct event *parse(struct opening *opening, const char *text)
{
    *opening = (struct opening){.said = output_to_memory()};
    assert_true(events_parse(&opening->events, text, &bare_machine, &opening->error));
    return opening->events.all.items;
}

static bool open_for_sampling(struct opening *opening)
{
    struct notes notes = {keep_note, &opening->said};
    struct descriptors set = {&opening->events, {&bare_machine, &notes, .sampling = true}};
    vec_push(&set.online, 0);
    bool opened = descriptors_open_thread(&set, getpid(), &opening->error);
    descriptors_close(&set);
    return opened;
}

static void finish(struct opening *opening)
{
    event_list_free(&opening->events);
    vec_free(&opening->said.buffer);
}

static int linux_5_10_in_a_guest(const struct perf_event_attr *attr, bool in_group)
{
    if (attr->build_id || attr->read_format & PERF_FORMAT_LOST)
        return EINVAL;
    if (!attr->exclude_kernel || !attr->exclude_callchain_kernel)
        return EACCES;
    return attr->type == PERF_TYPE_HARDWARE ? ENOENT : 0;
}

static void only_what_the_kernel_lacks_is_given_up_and_each_is_said_once(void **state)
{
    struct opening opening;
    struct event *events = parse(&opening, "cycles:P,faults");
    vec_for_each (event, &opening.events.all) {
        event->attr.build_id = event->attr.cgroup = 1;
        event->attr.read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
        event->attr.sample_type = PERF_SAMPLE_CALLCHAIN;
    }
    refusal_of = linux_5_10_in_a_guest;
    assert_true(open_for_sampling(&opening));

    assert_string_equal(events[0].name, "cpu-clock:u");
    assert_string_equal(events[1].name, "faults:u");
    assert_true(event_is(events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK));
    assert_int_equal(events[0].attr.read_format, PERF_FORMAT_ID);
    assert_true(events[0].attr.cgroup && events[1].attr.exclude_guest);
    const char *topics[] = {"cpu-clock is sampled", "only user space", "lost samples", "build ids"};
    for (size_t i = 0; i < COUNT_OF(topics); i++) {
        const char *mention = strstr(output_text(&opening.said), topics[i]);
        assert_true(mention && !strstr(mention + 1, topics[i]));
    }
    finish(&opening);
}

static int small_pmu(const struct perf_event_attr *attr, bool in_group)
{
    if (attr->precise_ip > 1)
        return EOPNOTSUPP;
    return in_group && attr->config == PERF_COUNT_HW_BRANCH_MISSES ? EINVAL : 0;
}

static void precision_and_weak_groups_yield_only_when_asked_to(void **state)
{
    struct opening opening;
    refusal_of = small_pmu;
    struct event *events = parse(&opening, "{cycles:P,branch-misses,instructions}:W");
    assert_true(open_for_sampling(&opening));
    assert_string_equal(events[0].name, "cycles:P");
    assert_int_equal(events[0].attr.precise_ip, 1);
    assert_true(events[1].leader == 1 && events[1].accepted && events[2].leader == 0);
    finish(&opening);

    parse(&opening, "{cycles,branch-misses}");
    assert_false(open_for_sampling(&opening));
    assert_int_equal(opening.error.code, EINVAL);
    finish(&opening);
}

static void sampling_terms_are_kept_and_marked_as_given(void **state)
{
    struct opening opening;
    struct event *events =
        parse(&opening, "cs/freq=99,call-graph=dwarf,stack-size=4096,no-inherit/S,cs/period=7/,cs");
    assert_true(events[0].attr.freq && events[0].attr.sample_freq == 99 && events[0].sample_read);
    assert_true(text_equal(events[0].call_graph, "dwarf") && events[0].stack_size == 4096);
    assert_int_equal(events[0].given,
                     GIVEN_PERIOD | GIVEN_CALL_GRAPH | GIVEN_STACK_SIZE | GIVEN_INHERIT);
    assert_true(!events[1].attr.freq && events[1].attr.sample_period == 7);
    assert_int_equal(events[2].given, 0);
    finish(&opening);
}

static void any_text_gives_sound_events_or_a_caret(void **state)
{
    static const char *const pieces[] = {
        "cs", "cycles", "mem:", "0x10",   "8",   "r1", ",",      ",",    "{",
        "}",  ":",      ":",    "/",      "/",   "u",  "ppp",    "w",    "=",
        "'",  " ",      "name", "period", "LLC", "-",  "misses", "\xff",
    };
    /* A wrong name is compared with all that libpfm4 knows: thousands, on some processors. */
    setenv("LIBPFM_FORCE_PMU", "ix86arch", true);
    uint64_t seed = 3;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        struct output text = output_to_memory();
        for (uint64_t left = 1 + random_below(&seed, 7); left; left--)
            put_text(&text, pieces[random_below(&seed, COUNT_OF(pieces))]);
        struct event_list events = {0};
        struct error error;
        if (events_parse(&events, output_text(&text), &bare_machine, &error))
            accepted++;
        else
            assert_true(ends_with(error.message, "^") && !events.all.count);
        vec_for_each (event, &events.all)
            assert_true(*event->name && event_leads(&events, &events.all.items[event->leader]));
        event_list_free(&events);
        vec_free(&text.buffer);
    }
    assert_in_range(accepted, 200, 10000);
}

UNIT_TESTS(cmocka_unit_test(only_what_the_kernel_lacks_is_given_up_and_each_is_said_once),
           cmocka_unit_test(precision_and_weak_groups_yield_only_when_asked_to),
           cmocka_unit_test(sampling_terms_are_kept_and_marked_as_given),
           cmocka_unit_test(any_text_gives_sound_events_or_a_caret))
