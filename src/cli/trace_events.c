#include "cli/trace_events.h"

#include "base/text.h"
#include "host/syscalls.h"

#include <fnmatch.h>

static void add_word(struct trace_events *events, const char *text, bool is_filter)
{
    vec_push(&events->tracepoints.words, (struct event_word){text, is_filter});
}

bool parse_trace_events(void *field, const char *text, struct error *error)
{
    struct trace_events *events = field;
    struct output tracepoints = output_to_memory();
    events->choice.calls_excluded |= *text == '!';
    char *rest = arena_strdup(&events->arena, text + (*text == '!'));
    for (char *item; (item = next_item(&rest, ","));) {
        bool is_tracepoint = strchr(item, ':');
        vec_push(is_tracepoint ? &events->choice.tracepoints : &events->choice.calls, item);
        if (is_tracepoint)
            put_format(&tracepoints, "%s%s", tracepoints.buffer.count ? "," : "", item);
    }
    if (tracepoints.buffer.count)
        add_word(events, arena_strdup(&events->arena, output_text(&tracepoints)), false);
    vec_free(&tracepoints.buffer);
    return true;
}

bool parse_trace_filter(void *field, const char *text, struct error *error)
{
    add_word(field, text, true);
    return true;
}

static bool check_pattern(const char *pattern, struct error *error)
{
    struct suggestion suggestion = {.typed = pattern};
    for (int number = 0; number < SYSCALL_LIMIT; number++) {
        const char *name = syscall_name(number);
        if (name && fnmatch(pattern, name, 0) == 0)
            return true;
        if (name)
            suggestion_offer(&suggestion, name);
    }
    error_set(error, 0, "there is no system call '%s'", pattern);
    if (suggestion.best)
        error_append(error, "; did you mean '%s'?", suggestion.best);
    return false;
}

bool trace_events_add_calls(struct trace_events *events, struct error *error)
{
    const struct trace_choice *choice = &events->choice;
    vec_for_each (pattern, &choice->calls)
        if (!check_pattern(*pattern, error))
            return false;
    if (choice->tracepoints.count && !choice->calls.count)
        return true;

    /* Two tracepoints for all calls: closing one takes the kernel tens of milliseconds. */
    add_word(events, "raw_syscalls:sys_enter,raw_syscalls:sys_exit", false);
    struct output filter = output_to_memory();
    for (int number = 0; number < SYSCALL_LIMIT && choice->calls.count; number++)
        if (syscall_name(number) &&
            trace_chooses_call(choice, syscall_name(number)) != choice->calls_excluded)
            put_format(&filter, "%sid==%d", filter.buffer.count ? "||" : "", number);
    if (filter.buffer.count)
        add_word(events,
                 arena_printf(&events->arena, choice->calls_excluded ? "!(%s)" : "%s",
                              output_text(&filter)),
                 true);
    vec_free(&filter.buffer);
    return true;
}

void trace_events_free(struct trace_events *events)
{
    vec_free(&events->choice.calls);
    vec_free(&events->choice.tracepoints);
    vec_free(&events->tracepoints.words);
    arena_free(&events->arena);
}
