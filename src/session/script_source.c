#include "session/script_source.h"

#include "perfdata/input.h"
#include "session/script_frames.h"
#include "session/script_metadata.h"
#include "session/weights.h"

struct script_source {
    struct sample_source source;
    struct origin origin;
    struct metadata metadata;
    struct lines lines;
    struct script_input input;
    struct script_events events;
    struct script_frames frames;
    struct perf_event_header header;
    struct record record;
};

static struct frame frame_at(struct script_source *script, size_t depth)
{
    const struct script_input *input = &script->input;
    if (depth >= input->frames.count)
        return (struct frame){0};
    return script_frames_find(&script->frames, input->frames.items[depth], input->has_stack,
                              &script->source.binaries, script->source.symbols);
}

static const struct thread *thread_of(struct tasks *tasks, const struct script_head *head)
{
    struct thread *thread = tasks_thread(tasks, head->pid, head->tid);
    /* Where no id tells threads apart either, the samples have none, as in folded text. */
    if (head->fields & HEAD_COMM)
        thread->name =
            interned(&tasks->names, intern(&tasks->names, head->comm.data, head->comm.size));
    else if (!(head->fields & HEAD_TID))
        thread->name = FOLDED_NAME;
    thread->has_name |= head->fields & HEAD_COMM;
    return thread;
}

static bool next(struct sample_source *source, struct resolved_sample *sample)
{
    struct script_source *script = (struct script_source *)source;
    const struct script_head *head = &script->input.head;
    bool has_sample = script_next(&script->input);
    source->tally.lost_from_rings = script->input.lost_samples;
    if (!has_sample)
        return false;

    const struct recorded_event *event =
        script->metadata.events.items[script_event_of(&script->events, head)];
    struct frame leaf = frame_at(script, 0);
    script->header.misc =
        leaf.kind == FRAME_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    script->record.event = event;
    script->record.sample = (struct sample){.misc = script->header.misc,
                                            .pid = head->pid,
                                            .tid = head->tid,
                                            .cpu = head->cpu,
                                            .time = head->time,
                                            .ip = leaf.address,
                                            .period = head->period,
                                            .raw = head->trace};
    /* --reltime starts at 0, which would mean no time. */
    uint64_t time = script_has_time(head) ? head->time ?: 1 : 0;
    *sample = (struct resolved_sample){
        .origin = &script->origin,
        .event = event,
        .thread = thread_of(&source->tasks, head),
        .cpu = head->cpu,
        .begin = time,
        .end = time,
        /* `script` prints a count of folded text as a period. */
        .values = {[VALUE_SAMPLES] = text_equal(event->name, FOLDED_EVENT) ? head->period : 1,
                   [VALUE_PERIOD] = head->period,
                   [VALUE_TIME] = event_microseconds(event, head->period)},
        .record = &script->record,
    };
    if (event_is_wait(event)) {
        sample->state = frame_label(&leaf) == &label_preempted ? THREAD_PREEMPTED : THREAD_SLEEPING;
        sample->begin -= MIN(head->period, time);
    }
    source->tally.samples += sample->values[VALUE_SAMPLES];
    source->tally.time += sample->values[VALUE_TIME];
    return true;
}

/* uncork's own text has a wait's label already, and perf's has not. */
static bool lacks_label(const struct resolved_sample *sample, const struct frame *first)
{
    return sample->state != THREAD_RUNNING && !(frame_label(first) && frame_label(first)->is_wait);
}

static struct frame find_leaf(struct sample_source *source, const struct resolved_sample *sample)
{
    struct frame first = frame_at((struct script_source *)source, 0);
    return lacks_label(sample, &first) ? label_frame(&label_sleeping) : first;
}

static void find_stack(struct sample_source *source, const struct resolved_sample *sample)
{
    struct script_source *script = (struct script_source *)source;
    struct stack *stack = &source->stack;
    struct frame first = frame_at(script, 0);
    size_t depth = script->input.frames.count;
    stack->frames.count = 0;
    if (lacks_label(sample, &first)) {
        vec_push(&stack->frames, label_frame(&label_sleeping));
        first = depth ? first : label_frame(&label_unattributed);
    }
    vec_push(&stack->frames, first);
    for (size_t i = 1; i < MIN(depth, TEXT_DEPTH_LIMIT); i++)
        vec_push(&stack->frames, frame_at(script, i));

    stack->end = depth > TEXT_DEPTH_LIMIT ? STACK_TOO_DEEP : STACK_WHOLE;
    const struct frame *last = &vec_last(&stack->frames);
    uint64_t reason = last->address - TRUNCATION_MARK_BASE;
    if (stack->frames.count > 1 && frame_label(last) == &label_truncated && reason &&
        reason < STACK_END_COUNT) {
        stack->end = (enum stack_end)reason;
        stack->frames.count--;
    }
    source->tally.stacks[stack->end] += script->input.has_stack;
}

static bool check(struct sample_source *source, struct error *error)
{
    const struct script_input *input = &((struct script_source *)source)->input;
    if (input->foreign_lines)
        note(&source->notes,
             WARNING_PREFIX "skipped %zu line%s of %s that perf script does not write, "
                            "starting with line %zu.",
             input->foreign_lines, input->foreign_lines == 1 ? "" : "s", source->name,
             input->first_foreign_line);
    if (input->is_cut_short)
        note(&source->notes, WARNING_PREFIX "%s is cut short. All whole samples were read.",
             source->name);
    tally_note(&source->tally, &source->notes);
    return true;
}

static void close_script(struct sample_source *source)
{
    struct script_source *script = (struct script_source *)source;
    script_frames_free(&script->frames);
    interner_free(&script->events.names);
    script_close(&script->input);
    lines_free(&script->lines);
    metadata_free(&script->metadata);
}

static const struct source_methods methods = {
    .next = next,
    .find_leaf = find_leaf,
    .find_stack = find_stack,
    .check = check,
    .close = close_script,
};

struct sample_source *script_source_open(struct lines lines, struct script_layout layout,
                                         const struct source_options *options, struct error *error)
{
    const char *name = input_display_name(options->input.path);
    struct script_source *script = xmalloc(sizeof *script);
    struct sample_source *source = &script->source;
    struct stat status;
    *script = (struct script_source){
        .source = {.methods = &methods,
                   .name = name,
                   .metadata = &script->metadata,
                   .tally.has_unchecked_stacks = true},
        /* So that `script` prints the marks of truncated stacks again. */
        .metadata.is_own = true,
        .lines = lines,
        .header.type = PERF_RECORD_SAMPLE,
        .record.header = &script->header,
    };
    if (!script_describe(&script->metadata, &script->events, &layout, &lines, name, error) ||
        !source_init(source, options, error)) {
        source_close(source);
        return NULL;
    }
    if (name == options->input.path && stat(name, &status) == 0)
        script->metadata.modified = status.st_mtime;
    script->input = script_input_over(&lines, layout);
    script->origin = (struct origin){.name = name,
                                     .metadata = &script->metadata,
                                     .is_script_text = true,
                                     .lacks_periods = !script->events.has_periods,
                                     .lacks_pids = !script->events.has_pids};
    vec_push(&source->origins, &script->origin);
    return source;
}
