#include "record/triggers.h"

#include "base/io.h"
#include "base/text.h"
#include "host/namespaces.h"

#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define QUIET_NS (100 * NS_PER_MS)
#define LONGEST_BURST_NS (500 * NS_PER_MS)

bool region_limit_parse(struct region_limit *limit, const char *text, struct error *error)
{
    char *copy = xstrdup(text);
    char *sign = strrchr(copy, '>');
    if (sign)
        *sign = 0;
    const char *name = trim(copy);
    bool ok = sign && *name && strlen(name) < sizeof limit->name &&
              parse_duration(trim(sign + 1), &limit->longest_ns);
    snprintf(limit->name, sizeof limit->name, "%s", name);
    free(copy);
    return ok || fail(error, "'%s' is not like 'request>50ms'; a shell needs the quotes", text);
}

bool triggers_open(struct triggers *triggers, const struct trigger_options *options, int clock,
                   struct error *error)
{
    *triggers = (struct triggers){.options = options, .clock = clock, .signals = -1};
    if (!options->on_request)
        return true;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR2);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    triggers->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    return triggers->signals >= 0 || fail_errno(error, "cannot catch SIGUSR2");
}

void triggers_fire(struct triggers *triggers, const char *reason)
{
    struct rotation *rotation = &triggers->pending;
    uint64_t now = monotonic_ns();
    rotation->last_trigger = record_clock_ns(triggers->clock);
    if (!triggers->merged++) {
        snprintf(rotation->reason, sizeof rotation->reason, "%s", reason);
        rotation->first_trigger = rotation->last_trigger;
        triggers->latest_due_at = now + LONGEST_BURST_NS;
    }
    uint64_t earliest =
        triggers->last_rotation_at ? triggers->last_rotation_at + LONGEST_TRIGGER_DELAY : 0;
    uint64_t settled = MIN(now + QUIET_NS, triggers->latest_due_at);
    triggers->due_at = triggers->options->merges_bursts ? MAX(settled, earliest) : now;
}

void triggers_check_call(void *context, const struct region_call *call)
{
    struct triggers *triggers = context;
    uint64_t duration = call->end - call->begin;
    vec_for_each (limit, &triggers->options->regions) {
        if (duration > limit->longest_ns && region_is_called(call->region, limit->name)) {
            char reason[sizeof triggers->pending.reason];
            snprintf(reason, sizeof reason, "%s took %.1f ms", limit->name,
                     (double)duration / NS_PER_MS);
            triggers_fire(triggers, reason);
            return;
        }
    }
}

bool triggers_just_rotated(const struct triggers *triggers)
{
    return triggers->options->merges_bursts && !triggers->merged && triggers->last_rotation_at &&
           monotonic_ns() - triggers->last_rotation_at < QUIET_NS;
}

static void keep_intervals(struct triggers *triggers, uint64_t now)
{
    const struct trigger_options *options = triggers->options;
    if (!triggers->next_interval_at) {
        triggers->next_interval_at = now + (options->first_interval_ns ?: options->interval_ns);
    } else if (now >= triggers->next_interval_at) {
        triggers_fire(triggers, "the interval is over");
        while (triggers->next_interval_at <= now)
            triggers->next_interval_at += options->interval_ns;
    }
}

bool triggers_take(struct triggers *triggers, bool at_once, struct rotation *rotation)
{
    struct signalfd_siginfo info;
    while (triggers->signals >= 0 && read(triggers->signals, &info, sizeof info) > 0)
        triggers_fire(triggers, "SIGUSR2");
    if (triggers->options->interval_ns)
        keep_intervals(triggers, monotonic_ns());
    if (!triggers->merged || (!at_once && monotonic_ns() < triggers->due_at))
        return false;

    *rotation = triggers->pending;
    size_t length = strlen(rotation->reason);
    if (triggers->merged > 1)
        snprintf(rotation->reason + length, sizeof rotation->reason - length, ", and %u more",
                 triggers->merged - 1);
    triggers->merged = 0;
    triggers->last_rotation_at = monotonic_ns();
    return true;
}

void triggers_close(struct triggers *triggers)
{
    close_fd(&triggers->signals);
}
