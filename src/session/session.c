#include "session/session.h"

#include "base/shortage.h"
#include "binaries/search.h"
#include "perfdata/feature.h"
#include "perfdata/input.h"
#include "session/merge.h"

#define INHERITED_MAPS_LIMIT (256 * MIB)
#define CHECKED_AT_ONCE 256

static bool open_inputs(struct session *session, struct error *error)
{
    struct reader_options input = session->options.input;
    byte_vec text = {0};
    if (session->options.more_paths.count)
        return merge_open(session, &text, error);
    input.text = input.text ?: &text;
    session->reader = reader_open(&input, error);
    if (!session->reader)
        return text.count && merge_open(session, &text, error);
    session->metadata = reader_metadata(session->reader);
    session->origin = (struct origin){session->name, session->metadata};
    return true;
}

bool session_open(struct session *session, const struct session_options *options,
                  struct error *error)
{
    *session = (struct session){*options, input_display_name(options->input.path), .count = 1};
    if (!open_inputs(session, error))
        return false;
    session->binaries.sources = (struct binary_sources){session->metadata, options->symfs,
                                                        .downloads = &session->options.input.notes};
    session->tasks.binaries = &session->binaries;

    const char *machine = feature_text(session->metadata, FEATURE_ARCH);
    session->finder = (struct stack_finder){
        .tasks = &session->tasks,
        .arch = *machine ? arch_named(machine) : arch_of_host(),
        .reads_cut_marks = session->metadata->is_own,
        .rules.binaries = &session->binaries,
    };
    session->symbols = symbols_open(&session->binaries, &options->symbols, error);
    regions_load(&session->regions, session->metadata);
    struct filter_options filter = options->filter;
    if (session->merge) /* each input has its own */
        filter.times = filter.cpus = NULL;
    return session->symbols &&
           filter_compile(&session->filter, &filter, session->metadata, error) &&
           weights_set(&session->weights, options->weight_choice, session->metadata, error) &&
           (session->metadata->is_pipe || session->merge ||
            filter_check_regions(&session->filter, &session->regions, error));
}

static bool is_chosen_thread(const struct filter *filter, const struct thread *thread)
{
    return filter_allows_id(&filter->pids, thread->pid) &&
           filter_allows_id(&filter->tids, thread->tid) &&
           filter_allows(&filter->comms, thread->name);
}

bool session_chooses_code(struct session *session)
{
    const struct filter *filter = &session->filter;
    const struct binary *binary = session->ip.binary;
    if (!filter_allows(&filter->dsos, binary ? binary->name : "[unknown]") &&
        !(binary && filter_allows(&filter->dsos, binary->path)))
        return false;
    if (!filter->symbols.values.count)
        return true;
    const struct names *names = session_names(session, &session->ip);
    for (uint32_t i = 0; i < names->count; i++)
        if (filter_allows(&filter->symbols, names->frames[i].function))
            return true;
    return false;
}

static bool is_in_chosen_region(struct session *session, const struct record *record)
{
    const struct sample *sample = &record->sample;
    if (record->header->type != PERF_RECORD_SAMPLE)
        return true;
    if (session->metadata->region_logs.count) {
        regions_load(&session->regions, session->metadata);
        session->region = regions_find(&session->regions, sample->pid, sample->tid, sample->time);
    }
    return filter_covers_region(&session->filter, &session->regions, session->region);
}

/* A frame that is only a name. */
static struct location label_frame(struct session *session, const char *label)
{
    struct binary_key key = {BINARY_KERNEL_JIT, label};
    return (struct location){.binary = binaries_get(&session->binaries, &key), .in_kernel = true};
}

static void weigh_sample(struct session *session)
{
    const struct record *record = session->record;
    session->weight = weights_weigh(&session->weights, record);
    session->wait = wait_kind_of(record);
    session->event = weights_section(&session->weights, record->event);
    if (session->wait)
        session->ip =
            label_frame(session, session->wait == WAIT_PREEMPTED ? "[preempted]" : "[sleeping]");
}

static bool is_unattributed(const struct session *session)
{
    const struct sample *sample = &session->record->sample;
    return session->wait && !sample->ip && !sample->chain.count;
}

static void label_wait(struct session *session, struct stack *stack)
{
    if (is_unattributed(session))
        stack->frames.items[0] = label_frame(session, "[unattributed]");
    vec_reserve(&stack->frames, 1);
    memmove(stack->frames.items + 1, stack->frames.items,
            stack->frames.count++ * sizeof *stack->frames.items);
    stack->frames.items[0] = session->ip;
}

static bool adds_quality(const struct session *session)
{
    return session->is_chosen && !session->merge && !session->is_read_in_bulk;
}

void session_locate(struct session *session)
{
    const struct sample *sample = &session->record->sample;
    if (!session->merge && !session->wait)
        session->ip =
            locate(&session->tasks, session->thread, record_cpu_mode(sample->misc), sample->ip);
}

static bool filters_code(const struct filter *filter)
{
    return filter->dsos.values.count || filter->symbols.values.count;
}

static void take_sample(struct session *session)
{
    weigh_sample(session);
    if (session->is_read_in_bulk && !filters_code(&session->filter))
        return;
    session_locate(session);
    session->is_chosen = session->is_chosen && session_chooses_code(session);
    if (!adds_quality(session))
        return;
    /* Checked together, samples wait for memory together. */
    if (session->quality.unchecked.count >= CHECKED_AT_ONCE)
        quality_check_names(&session->quality, session->symbols);
    quality_add(&session->quality, &session->ip, 1);
}

/* Whether a next sample of this one's event and thread could differ only in its weight. */
static bool may_start_streak(const struct session *session)
{
    const struct filter *filter = &session->filter;
    return session->is_read_in_bulk && !session->wait && !session->metadata->region_logs.count &&
           !filters_code(filter) && !filter->cpus.count && !filter->times.count;
}

static bool take_record(struct session *session, const struct record *record)
{
    const struct sample *sample = &record->sample;
    session->streak.event = NULL;
    tally_record(&session->tally, record);
    if (record->header->type != PERF_RECORD_SAMPLE)
        tasks_apply(&session->tasks, record);
    if (!filter_covers(&session->filter, record) || !is_in_chosen_region(session, record))
        return false;

    session->thread = tasks_thread(&session->tasks, sample->pid, sample->tid);
    session->is_chosen = is_chosen_thread(&session->filter, session->thread);
    if (record->header->type != PERF_RECORD_SAMPLE)
        return true;
    take_sample(session);
    if (may_start_streak(session))
        session->streak = (struct streak){record->event, sample->pid, sample->tid};
    return true;
}

static bool continues_streak(const struct streak *streak, const struct record *record)
{
    return record->header->type == PERF_RECORD_SAMPLE && record->event == streak->event &&
           record->sample.tid == streak->tid && record->sample.pid == streak->pid;
}

static bool has_too_many_maps(const struct session *session)
{
    return session->tasks.inherited_size > INHERITED_MAPS_LIMIT;
}

const struct record *session_next(struct session *session)
{
    if (session->merge)
        return merge_next(session);
    for (const struct record *record; (record = session->record = reader_next(session->reader));) {
        session->is_in_streak = continues_streak(&session->streak, record);
        if (session->is_in_streak) {
            session->tally.samples++;
            session->weight = weights_weigh(&session->weights, record);
            return record;
        }
        if (has_too_many_maps(session))
            break;
        if (take_record(session, record))
            return record;
    }
    return NULL;
}

const struct stack *session_stack(struct session *session)
{
    const struct record *record = session->record;
    struct stack *stack = &session->stack;
    if (session->merge)
        merge_find_stack(session);
    else
        stack_find(&session->finder, session->thread, &record->event->attr, &record->sample, stack);
    session->cut = (struct stack_cut){is_unattributed(session) ? STACK_WHOLE : stack->end,
                                      vec_last(&stack->frames).binary};
    if (adds_quality(session))
        quality_cut_last(&session->quality, session->cut);
    if (session->wait && !session->merge)
        label_wait(session, stack);

    size_t limit = (size_t)session->options.max_stack;
    if (limit && stack->frames.count > limit) {
        stack->frames.count = limit;
        stack->kept = 0;
        stack->end = STACK_TOO_DEEP;
    }
    return stack;
}

static bool check_shortage(struct error *error)
{
    int cause = shortage_take();
    if (cause)
        error_set(error, cause,
                  "names and callers may be missing, for a file could not be read: %s",
                  strerror(cause));
    return !cause;
}

bool session_check(struct session *session, struct error *error)
{
    if (session->merge)
        return merge_check(session, error);
    tally_note(&session->tally, &session->options.input.notes);
    quality_note(&session->quality, session->symbols, &session->options.input.notes);
    binaries_note_problems(&session->binaries, &session->options.input.notes);
    regions_load(&session->regions, session->metadata);
    return reader_check(session->reader, error) && check_shortage(error) &&
           (!has_too_many_maps(session) ||
            fail(error, "%s is past a limit on the maps that processes inherit; the rest is unread",
                 reader_name(session->reader))) &&
           (!symbols_are_past_limit(session->symbols) ||
            fail(error, "%s is past a limit on its tables of names, so some were left out",
                 reader_name(session->reader))) &&
           (!session->regions.is_damaged ||
            fail(error, "%s is damaged where it lists regions", reader_name(session->reader))) &&
           filter_check_regions(&session->filter, &session->regions, error);
}

void session_close(struct session *session)
{
    stack_free(&session->stack);
    quality_free(&session->quality);
    filter_free(&session->filter);
    regions_free(&session->regions);
    symbols_close(session->symbols);
    rule_cache_free(&session->finder.rules);
    tasks_free(&session->tasks);
    binaries_free(&session->binaries);
    reader_close(session->reader);
    merge_close(session->merge);
}

void session_options_free(struct session_options *options)
{
    vec_free(&options->more_paths);
    filter_options_free(&options->filter);
}
