#include "report/trace/trace.h"

#include "base/clock.h"
#include "base/escape.h"
#include "report/trace/syscall_text.h"
#include "report/trace/trace_stack.h"
#include "report/trace/trace_summary.h"

#include <fnmatch.h>
#include <stdio.h>

/* A call that has not returned by then is printed in two parts, so that later lines can follow. */
#define WAITING_LINE_LIMIT 100000
#define LIVE_ROUND_LIMIT 5
#define RESULT_COLUMN 70

enum line_state { LINE_WAITING, LINE_READY, LINE_RETURNED };

struct line {
    struct line *next;
    struct output text, stack;
    uint64_t time, duration, round;
    struct syscall_sample call;
    enum line_state state;
    bool is_queued;
};

struct tracer {
    struct output *out;
    struct session *session;
    struct resolved_sample sample; /* the latest */
    const struct trace_options *options;
    struct line *first, *last;
    size_t line_count;
    uint64_t printed_count;
    struct map calls; /* thread and kind of tracepoint -> the line of the call that it is in */
    struct map counterparts; /* format -> 1 without a counterpart among the events, 2 with one */
    uint64_t start_time, round;
    struct trace_summary summary;
};

static bool matches(const text_vec *patterns, const char *name)
{
    vec_for_each (pattern, patterns)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

bool trace_chooses_call(const struct trace_choice *choice, const char *name)
{
    return choice->calls.count && matches(&choice->calls, name) != choice->calls_excluded;
}

bool trace_check(const struct session *session, struct error *error)
{
    vec_for_each (event, &session->source->metadata->events)
        if ((*event)->attr.sample_type & PERF_SAMPLE_RAW &&
            tracing_format(session->source->metadata, *event))
            return true;
    return fail(error,
                "%s has no raw samples of tracepoints. Record with -R, for example:\n"
                "  uncork record -R -e 'raw_syscalls:*' -- COMMAND",
                session->source->name);
}

static void free_line(struct line *line)
{
    vec_free(&line->text.buffer);
    vec_free(&line->stack.buffer);
    free(line);
}

static bool is_at_limit(const struct tracer *tracer)
{
    return tracer->options->line_limit && tracer->printed_count >= tracer->options->line_limit;
}

static void print_first_line(struct tracer *tracer)
{
    struct line *line = tracer->first;
    struct output *out = tracer->out;
    uint64_t origin = tracer->options->absolute_times ? 0 : tracer->start_time;
    if (!tracer->options->summary_only && !is_at_limit(tracer)) {
        put_format(out, "%10.3f ", (double)(int64_t)(line->time - origin) / NS_PER_MS);
        if (line->state == LINE_RETURNED)
            put_format(out, "(%6.3f ms): ", (double)line->duration / NS_PER_MS);
        else
            put_text(out, "(         ): ");
        put_text(out, output_text(&line->text));
        put_text(out, line->state == LINE_WAITING ? " ...\n" : "\n");
        put_text(out, output_text(&line->stack));
    }
    tracer->printed_count++;
    tracer->first = line->next;
    tracer->line_count--;
    line->is_queued = false;
    if (line->state != LINE_WAITING)
        free_line(line);
}

static void print_ready_lines(struct tracer *tracer)
{
    while (tracer->first &&
           (tracer->first->state != LINE_WAITING || tracer->line_count > WAITING_LINE_LIMIT ||
            (tracer->options->live && tracer->round - tracer->first->round > LIVE_ROUND_LIMIT)))
        print_first_line(tracer);
}

static void queue_line(struct tracer *tracer, struct line *line)
{
    *(tracer->first ? &tracer->last->next : &tracer->first) = line;
    tracer->last = line;
    tracer->line_count++;
    line->is_queued = true;
}

/* Then a call's line is queued only when it has returned, if at all. */
static bool judges_results(const struct trace_options *options)
{
    return options->only_failures || options->least_duration;
}

static void take_stack(struct tracer *tracer, struct line *line, bool with_kernel)
{
    if (!tracer->options->shows_stacks || tracer->options->summary_only)
        return;
    put_trace_stack(&line->stack, tracer->session, &tracer->sample, with_kernel);
}

static struct line *start_line(struct tracer *tracer)
{
    const struct sample *sample = &tracer->sample.record->sample;
    struct line *line = xmalloc(sizeof *line);
    *line = (struct line){.text = output_to_memory(),
                          .stack = output_to_memory(),
                          .time = sample->time,
                          .round = tracer->round,
                          .state = LINE_READY};
    tracer->start_time = tracer->start_time ?: sample->time;
    put_name(&line->text, tracer->sample.thread->name, 0);
    put_format(&line->text, "/%d ", sample->tid);
    return line;
}

static void start_result(struct line *line)
{
    put_repeated(&line->text, ' ', RESULT_COLUMN - (int)line->text.buffer.count);
    put_text(&line->text, " = ");
}

/* For a call that never returns, or whose exit was lost. */
static void abandon_call(struct tracer *tracer, uint64_t caller)
{
    struct line *line = map_get(&tracer->calls, caller).pointer;
    if (!line)
        return;
    map_remove(&tracer->calls, caller);
    start_result(line);
    put_char(&line->text, '?');
    line->state = LINE_READY;
    if (!line->is_queued)
        free_line(line);
}

/* Whether the recording has the exit for this entry, or the entry for this exit. */
static bool has_counterpart(struct tracer *tracer, const struct syscall_sample *call)
{
    uintptr_t key = (uintptr_t)call->format;
    if (!map_get(&tracer->counterparts, key).number) {
        char name[96];
        snprintf(name, sizeof name, "sys_%s%s%s", call->is_entry ? "exit" : "enter",
                 call->is_raw ? "" : "_", call->is_raw ? "" : call->name);
        struct tep_event *other =
            tep_find_event_by_name(call->format->tep, call->format->system, name);
        bool found = false;
        vec_for_each (event, &tracer->session->source->metadata->events)
            found |= other && tracing_format(tracer->session->source->metadata, *event) == other;
        map_put_number(&tracer->counterparts, key, 1 + found);
    }
    return map_get(&tracer->counterparts, key).number == 2;
}

static void enter_call(struct tracer *tracer, const struct syscall_sample *call, uint64_t caller)
{
    abandon_call(tracer, caller);
    struct line *line = start_line(tracer);
    put_name(&line->text, call->name, 0);
    put_char(&line->text, '(');
    put_syscall_arguments(&line->text, call, tracer->sample.record->sample.raw);
    put_char(&line->text, ')');
    trace_summary_of(&tracer->summary, call->name)->calls++;
    take_stack(tracer, line, false);
    if (!judges_results(tracer->options))
        queue_line(tracer, line);
    if (has_counterpart(tracer, call)) {
        line->state = LINE_WAITING;
        line->call = *call;
        map_put_pointer(&tracer->calls, caller, line);
    } else if (!line->is_queued) {
        free_line(line);
    }
}

/* Returns the line for a call's result: that of its entry, unless that has been printed. */
static struct line *line_for_result(struct tracer *tracer, const struct syscall_sample *call,
                                    struct line *entry)
{
    if (entry && (entry->is_queued || judges_results(tracer->options)))
        return entry;
    struct line *line = start_line(tracer);
    put_text(&line->text, has_counterpart(tracer, call) ? "... [continued]: " : "");
    put_name(&line->text, call->name, 0);
    put_text(&line->text, "()");
    return line;
}

static void leave_call(struct tracer *tracer, const struct syscall_sample *call, uint64_t caller)
{
    const struct sample *sample = &tracer->sample.record->sample;
    struct line *entry = map_get(&tracer->calls, caller).pointer;
    if (entry && strcmp(entry->call.name, call->name) != 0) {
        abandon_call(tracer, caller);
        entry = NULL;
    }
    struct line *line = line_for_result(tracer, call, entry);
    int64_t result = syscall_result(call, sample->raw);
    start_result(line);
    put_syscall_result(&line->text, result);

    struct call_totals *totals = trace_summary_of(&tracer->summary, call->name);
    totals->calls += !entry;
    totals->errors += syscall_failed(result);
    if (entry) {
        line->state = LINE_RETURNED;
        line->duration = sample->time - entry->time;
        call_totals_add_duration(totals, line->duration);
        map_remove(&tracer->calls, caller);
    }
    if (entry && line != entry)
        free_line(entry);
    if (line->duration < tracer->options->least_duration ||
        (tracer->options->only_failures && !syscall_failed(result))) {
        free_line(line);
        return;
    }
    if (!line->stack.buffer.count)
        take_stack(tracer, line, false);
    if (!line->is_queued)
        queue_line(tracer, line);
}

static void trace_sample(struct tracer *tracer)
{
    const struct record *record = tracer->sample.record;
    struct session *session = tracer->session;
    struct tep_event *format = sample_tracepoint(session->source, &tracer->sample);
    struct syscall_sample call;
    if (!format || !session_shows(session, &tracer->sample) ||
        (tracer->options->hidden_pid && record->sample.pid == tracer->options->hidden_pid))
        return;
    const struct trace_choice *choice = &tracer->options->choice;
    bool is_call = syscall_sample_read(&call, format, record->sample.raw, session->source->arch);
    if ((choice->tracepoints.count || choice->calls.count) &&
        !matches(&choice->tracepoints, record->event->name) &&
        !(is_call && trace_chooses_call(choice, call.name)))
        return;
    if (!is_call) {
        struct line *line = start_line(tracer);
        put_name(&line->text, record->event->name, 0);
        put_char(&line->text, '(');
        put_tracepoint_fields(&line->text, session->source, &tracer->sample, format);
        put_char(&line->text, ')');
        take_stack(tracer, line, true);
        queue_line(tracer, line);
    } else {
        (call.is_entry ? enter_call : leave_call)(
            tracer, &call, key_pair((uint32_t)record->sample.tid, call.is_raw));
    }
}

static void hear_record(void *context, const struct record *record)
{
    struct tracer *tracer = context;
    uint32_t type = record->header->type;
    for (int is_raw = 0; type == PERF_RECORD_EXIT && is_raw <= 1; is_raw++)
        abandon_call(tracer, key_pair((uint32_t)record->body.task.tid, is_raw));
    tracer->round += type == RECORD_FINISHED_ROUND;
    print_ready_lines(tracer);
    if (type == RECORD_FINISHED_ROUND && tracer->session->source->metadata->is_pipe)
        output_flush(tracer->out);
}

void print_trace(struct output *out, struct session *session, const struct trace_options *options)
{
    struct tracer tracer = {.out = out, .session = session, .options = options};
    session->source->listener = (struct record_listener){.hear = hear_record, .context = &tracer};
    while (!out->failure && !is_at_limit(&tracer) &&
           session_next_recorded(session, &tracer.sample)) {
        trace_sample(&tracer);
        print_ready_lines(&tracer);
    }
    session->source->listener = (struct record_listener){0};
    u64_vec callers = {0};
    map_for_each (entry, &tracer.calls)
        vec_push(&callers, entry->key);
    vec_for_each (caller, &callers)
        abandon_call(&tracer, *caller);
    print_ready_lines(&tracer);
    if (options->summary || options->summary_only)
        print_trace_summary(out, &tracer.summary);

    vec_free(&callers);
    map_free(&tracer.calls);
    map_free(&tracer.counterparts);
    trace_summary_free(&tracer.summary);
}
