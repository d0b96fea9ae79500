#include "report/script/tracepoint_text.h"

#include "base/escape.h"

uint64_t tracepoint_number(struct tep_format_field *field, struct bytes raw)
{
    uint64_t value = tep_read_number(field->event->tep, raw.data + field->offset, field->size);
    if (field->flags & TEP_FIELD_IS_SIGNED && field->size > 0 && field->size < 8 &&
        value & BIT(8 * field->size - 1))
        value |= UINT64_MAX << 8 * field->size;
    return value;
}

struct bytes tracepoint_variable_part(struct tep_format_field *field, struct bytes raw)
{
    uint32_t place = (uint32_t)tracepoint_number(field, raw);
    struct cursor cursor = cursor_over(raw.data, raw.size);
    if (field->flags & TEP_FIELD_IS_RELATIVE)
        cursor_take(&cursor, (uint64_t)field->offset + (uint64_t)field->size);
    cursor_take(&cursor, place & UINT16_MAX);
    return cursor_bytes(&cursor, place >> 16);
}

/* libtraceevent reads wherever a format points, so that is checked first. */
static bool fields_fit(struct tep_format_field *field, struct bytes raw)
{
    for (; field; field = field->next) {
        if (field->offset < 0 || field->size < 0 ||
            (size_t)field->offset + (size_t)field->size > raw.size)
            return false;
        if (field->flags & TEP_FIELD_IS_DYNAMIC && !tracepoint_variable_part(field, raw).data)
            return false;
    }
    return true;
}

struct tep_event *sample_tracepoint(struct sample_source *source,
                                    const struct resolved_sample *sample)
{
    struct bytes raw = sample->record->sample.raw;
    struct tep_event *format =
        raw.size ? tracing_format(source->metadata, sample->record->event) : NULL;
    return format && fields_fit(format->format.common_fields, raw) &&
                   fields_fit(format->format.fields, raw)
               ? format
               : NULL;
}

struct sampled_thread {
    struct sample_source *source;
    const struct thread *thread;
};

static char *name_kernel_address(void *context, unsigned long long *address, char **module)
{
    const struct sampled_thread *sampled = context;
    struct sample_source *source = sampled->source;
    guarded_call_end();
    struct frame location =
        locate(&source->tasks, sampled->thread, PERF_RECORD_MISC_KERNEL, *address);
    const struct names *names = frame_names(source->symbols, &location);
    *address -= names->distance;
    *module = NULL;
    tracing_begin_guarded_call();
    return (char *)names_outer(names)->function;
}

void put_tracepoint_fields(struct output *out, struct sample_source *source,
                           const struct resolved_sample *sample, struct tep_event *format)
{
    struct bytes raw = sample->record->sample.raw;
    struct sampled_thread sampled = {.source = source, .thread = sample->thread};
    struct tep_record record = {
        .data = (void *)raw.data, .size = (int)raw.size, .cpu = sample->cpu};
    if (tep_find_event_by_record(format->tep, &record) != format)
        return;
    struct trace_seq text;
    trace_seq_init(&text);
    tep_set_function_resolver(format->tep, name_kernel_address, &sampled);
    tracing_begin_guarded_call();
    tep_print_event(format->tep, &text, &record, "%s", TEP_PRINT_INFO);
    guarded_call_end();
    while (text.len && text.buffer[text.len - 1] == '\n')
        text.len--;
    trace_seq_terminate(&text);
    put_name(out, text.buffer, 0);
    trace_seq_destroy(&text);
}
