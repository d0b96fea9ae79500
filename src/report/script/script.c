#include "report/script/script.h"

#include "base/clock.h"
#include "base/escape.h"
#include "perfdata/feature.h"
#include "report/script/data_source.h"
#include "report/script/record_text.h"
#include "report/script/script_counts.h"
#include "report/script/script_place.h"
#include "report/script/tracepoint_text.h"

#include <inttypes.h>

struct printer {
    struct script_line line;
    const struct script_options *options;
    u64_vec fields_by_event;
    int event_name_width, data_source_width; /* the longest so far */
    uint64_t first_time, last_time;
    struct script_counts counts;
};

static bool shows_stack(const struct printer *printer, const struct recorded_event *event)
{
    return !printer->options->hide_stacks && attr_has_stacks(&event->attr);
}

static void choose_fields(struct printer *printer, const struct recorded_event *event)
{
    const struct metadata *metadata = printer->line.session->source->metadata;
    while (printer->fields_by_event.count < metadata->events.count) {
        const struct recorded_event *next = metadata->events.items[printer->fields_by_event.count];
        vec_push(&printer->fields_by_event, field_choice_for(&printer->options->fields, &next->attr,
                                                             !printer->options->hide_stacks));
        printer->event_name_width = MAX(printer->event_name_width, name_width(next->name));
    }
    printer->line.fields = *vec_slot(&printer->fields_by_event, event->index);
}

/* One bit of misc means something else for each type of record. */
static const char *misc_mark(const struct perf_event_header *header)
{
    if (!(header->misc & PERF_RECORD_MISC_COMM_EXEC))
        return "";
    switch (header->type) {
    case PERF_RECORD_COMM:
        return "E";
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return "M";
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
    default:
        return "";
    }
}

static void put_misc(struct output *out, const struct perf_event_header *header)
{
    static const char *const modes[8] = {"", "K", "U", "H", "G", "g", "", ""};
    const char *mode = modes[record_cpu_mode(header->misc)];
    put_format(out, "%s%-*s", mode, 6 - (int)strlen(mode), misc_mark(header));
}

static void put_fraction(const struct printer *printer, uint64_t time)
{
    bool exact = printer->options->nanoseconds;
    put_char(printer->line.out, '.');
    put_zero_padded(printer->line.out, time % NS_PER_S / (exact ? 1 : NS_PER_US), exact ? 9 : 6);
}

static void put_time_of_day(const struct printer *printer, uint64_t time)
{
    struct cursor clock =
        feature_cursor(printer->line.session->source->metadata, FEATURE_CLOCK_DATA);
    cursor_take(&clock, 8); /* the version and the clock's id */
    time += cursor_u64(&clock);
    time -= cursor_u64(&clock);
    struct tm local = {0};
    char text[64] = "";
    localtime_r(&(time_t){(time_t)(time / NS_PER_S)}, &local);
    strftime(text, sizeof text, "%F %T", &local);
    put_text(printer->line.out, text);
    put_fraction(printer, time);
    put_char(printer->line.out, ' ');
}

static void put_time(struct printer *printer, uint64_t time)
{
    printer->first_time = printer->first_time ?: time;
    uint64_t origin = printer->options->time_from_start  ? printer->first_time
                      : printer->options->time_from_last ? printer->last_time ?: time
                                                         : 0;
    printer->last_time = time;
    time -= MIN(origin, time);
    put_unsigned(printer->line.out, time / NS_PER_S, 5);
    put_fraction(printer, time);
    put_text(printer->line.out, ": ");
}

static void put_origin(struct printer *printer, const struct record *record, const char *comm,
                       uint64_t time)
{
    const struct script_line *line = &printer->line;
    const struct sample *sample = &record->sample;
    struct output *out = line->out;
    if (line_has(line, FIELD_COMM)) {
        put_name(out, comm,
                 line_has(line, FIELD_IP) && shows_stack(printer, record->event) ? 0 : 16);
        put_char(out, ' ');
    }
    if (line_has(line, FIELD_PID)) {
        put_signed(out, sample->pid, 7);
        put_char(out, line_has(line, FIELD_TID) ? '/' : ' ');
    }
    if (line_has(line, FIELD_TID)) {
        put_signed(out, sample->tid, line_has(line, FIELD_PID) ? -7 : 7);
        put_char(out, ' ');
    }
    if (line_has(line, FIELD_CPU))
        put_format(out, "[%03d] ", sample->cpu);
    if (line_has(line, FIELD_MISC))
        put_misc(out, record->header);
    if (line_has(line, FIELD_TIME_OF_DAY))
        put_time_of_day(printer, time);
    if (line_has(line, FIELD_TIME))
        put_time(printer, time);
}

static void put_memory_access(struct printer *printer, const struct record *record)
{
    const struct script_line *line = &printer->line;
    const struct sample *sample = &record->sample;
    if (line_has(line, FIELD_ADDRESS))
        put_data_address(line);
    if (line_has(line, FIELD_DATA_SOURCE)) {
        struct output text = output_to_memory();
        put_format(&text, "%16" PRIx64 " ", sample->data_source);
        put_data_source(&text, sample->data_source);
        printer->data_source_width = MAX(printer->data_source_width, (int)text.buffer.count);
        put_padded(line->out, output_text(&text), -printer->data_source_width);
        vec_free(&text.buffer);
    }
    bool in_parts = record->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
    if (line_has(line, FIELD_WEIGHT))
        put_unsigned(line->out, in_parts ? (uint32_t)sample->weight : sample->weight, 16);
    if (line_has(line, FIELD_INSTRUCTION_LATENCY))
        put_unsigned(line->out, (uint16_t)(sample->weight >> 32), 16);
    if (line_has(line, FIELD_RETIRE_LATENCY))
        put_unsigned(line->out, sample->weight >> 48, 16);
}

static void put_registers(const struct script_line *line, const struct sampled_registers *registers,
                          uint64_t mask)
{
    const struct arch *arch = line->session->source->arch;
    if (!registers->values.count)
        return;
    put_format(line->out, " ABI:%" PRIu64 " ", registers->abi);
    for (size_t i = 0; i < registers->values.count; i++, mask &= mask - 1) {
        size_t bit = (size_t)__builtin_ctzll(mask);
        put_format(line->out, "%5s:0x%" PRIx64 " ",
                   arch && bit < arch->register_count ? arch->registers[bit].name : "unknown",
                   registers->values.items[i]);
    }
}

static void put_page_size(struct output *out, uint64_t size)
{
    const char *unit = "BKMG";
    for (; size >= KIB && unit[1]; unit++)
        size /= KIB;
    if (size)
        put_format(out, " %" PRIu64 "%c", size, *unit);
    else
        put_text(out, " N/A");
}

static void put_hardware_details(const struct script_line *line, const struct record *record)
{
    const struct sample *sample = &record->sample;
    if (line_has(line, FIELD_INTERRUPT_REGISTERS))
        put_registers(line, &sample->interrupt_registers, record->event->attr.sample_regs_intr);
    if (line_has(line, FIELD_USER_REGISTERS))
        put_registers(line, &sample->user_registers, record->event->attr.sample_regs_user);
    if (line->fields &
        (BIT(FIELD_BRANCHES) | BIT(FIELD_BRANCH_SYMBOLS) | BIT(FIELD_BRANCH_OFFSETS)))
        put_branches(line);
    if (line_has(line, FIELD_PHYSICAL_ADDRESS))
        put_hex(line->out, sample->physical_address, 16);
    if (line_has(line, FIELD_DATA_PAGE_SIZE))
        put_page_size(line->out, sample->data_page_size);
    if (line_has(line, FIELD_CODE_PAGE_SIZE))
        put_page_size(line->out, sample->code_page_size);
}

static void put_code(const struct printer *printer)
{
    const struct script_line *line = &printer->line;
    struct session *session = line->session;
    struct frame leaf = source_leaf(session->source, line->sample);
    struct truncation truncation = {0};
    if (shows_stack(printer, line->sample->event))
        truncation = put_stack(line);
    else
        put_sampled_place(line, &leaf);
    quality_add(&session->quality, &leaf, truncation, 1);
    quality_check_names(&session->quality, session->source->symbols);
}

static void put_printed_fields(struct output *out, struct bytes fields)
{
    char *text = fields.size ? xstrndup((const char *)fields.data, fields.size) : NULL;
    put_name(out, text ?: "", 0);
    free(text);
}

static void print_sample(struct printer *printer, const struct resolved_sample *sample)
{
    const struct script_line *line = &printer->line;
    const struct record *record = sample->record;
    struct session *session = line->session;
    printer->line.sample = sample;
    choose_fields(printer, record->event);
    if (!line->fields)
        return;
    put_origin(printer, record, sample->thread->name, sample->end ?: record->sample.time);
    if (line_has(line, FIELD_PERIOD)) {
        put_unsigned(line->out,
                     session->options.weight.is_given ? session_weigh(session, sample).value
                                                      : sample->values[VALUE_PERIOD],
                     10);
        put_char(line->out, ' ');
    }
    if (line_has(line, FIELD_EVENT)) {
        put_name(line->out, record->event->name, printer->event_name_width);
        put_text(line->out, ": ");
    }
    struct tep_event *format =
        line_has(line, FIELD_TRACE) ? sample_tracepoint(session->source, sample) : NULL;
    if (format)
        put_tracepoint_fields(line->out, session->source, sample, format);
    else if (line_has(line, FIELD_TRACE) && sample->origin->is_script_text)
        put_printed_fields(line->out, record->sample.raw);
    put_memory_access(printer, record);
    if (line_has(line, FIELD_CGROUP)) {
        const char *path =
            map_get(&session->source->tasks.cgroup_paths, record->sample.cgroup).pointer;
        put_char(line->out, ' ');
        put_name(line->out, path ?: "unknown", 0);
    }
    if (line_has(line, FIELD_IP))
        put_code(printer);
    put_hardware_details(line, record);
    put_char(line->out, '\n');
}

static bool shows_record(const struct script_options *options, uint32_t type)
{
    switch (type) {
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return options->show_tasks;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return options->show_maps;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return options->show_switches;
    case PERF_RECORD_NAMESPACES:
        return options->show_namespaces;
    case PERF_RECORD_CGROUP:
        return options->show_cgroups;
    case PERF_RECORD_LOST:
        return options->show_losses;
    case PERF_RECORD_KSYMBOL:
    case PERF_RECORD_BPF_EVENT:
        return options->show_kernel_symbols;
    case PERF_RECORD_TEXT_POKE:
        return options->show_text_pokes;
    default:
        return type == RECORD_FINISHED_ROUND && options->show_rounds;
    }
}

/* The thread that a record is about, which for a made-up one is not in its sample id. */
static const char *subject_of(struct tasks *tasks, const struct record *record,
                              const struct thread *sender)
{
    const union sideband *body = &record->body;
    switch (record->header->type) {
    case PERF_RECORD_COMM:
        return body->comm.name;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return body->mmap.pid < 0 ? sender->name
                                  : tasks_thread(tasks, body->mmap.pid, body->mmap.tid)->name;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return tasks_thread(tasks, body->task.pid, body->task.tid)->name;
    case PERF_RECORD_NAMESPACES:
        return tasks_thread(tasks, body->namespaces.pid, body->namespaces.tid)->name;
    default:
        return sender->name;
    }
}

static void print_other_record(struct printer *printer, const struct record *record)
{
    struct session *session = printer->line.session;
    struct tasks *tasks = &session->source->tasks;
    if (record->event) {
        const struct thread *sender = tasks_thread(tasks, record->sample.pid, record->sample.tid);
        if (!filter_covers_record(&session->filter, record) ||
            !filter_shows_thread(&session->filter, sender, sender->name))
            return;
        choose_fields(printer, record->event);
        put_origin(printer, record, subject_of(tasks, record, sender), record->sample.time);
    }
    put_record_text(printer->line.out, record);
}

static void hear_record(void *context, const struct record *record)
{
    struct printer *printer = context;
    uint32_t type = record->header->type;
    if (shows_record(printer->options, type))
        print_other_record(printer, record);
    const struct sample_source *source = printer->line.session->source;
    script_counts_add(&printer->counts, source->metadata, source->name, record, printer->line.out);
    if (type == RECORD_FINISHED_ROUND && source->metadata->is_pipe)
        output_flush(printer->line.out);
}

bool print_script(struct output *out, struct session *session, const struct script_options *options,
                  struct error *error)
{
    struct frame_texts texts = {.all = output_to_memory()};
    struct printer printer = {.line = {.out = out,
                                       .session = session,
                                       .full_paths = options->full_paths,
                                       .texts = &texts},
                              .options = options};
    session->source->listener = (struct record_listener){.hear = hear_record, .context = &printer};
    for (struct resolved_sample sample; !out->failure && session_next_recorded(session, &sample);)
        if (session_shows(session, &sample))
            print_sample(&printer, &sample);
    session->source->listener = (struct record_listener){0};
    vec_free(&printer.fields_by_event);
    frame_texts_free(&texts);
    script_counts_free(&printer.counts);
    if (printer.counts.is_damaged)
        *error = printer.counts.damage;
    return !printer.counts.is_damaged;
}
