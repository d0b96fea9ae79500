#include "report/script/script_place.h"

#include "base/escape.h"
#include "base/text.h"

#include <inttypes.h>

#define TEXT_COUNT BIT(15)
#define TEXTS_SIZE (8 * MIB)

static void put_symbol(struct output *out, const struct frame *location, const struct names *names,
                       const char *function, bool with_offset)
{
    put_name(out, function ?: "[unknown]", 0);
    if (function && with_offset) {
        put_text(out, "+0x");
        put_hex(out, names->distance + location->is_after_call, 0);
    }
}

static void put_dso(const struct script_line *line, const struct frame *location)
{
    struct output *out = line->out;
    if (!line_has(line, FIELD_DSO))
        return;
    put_text(out, " (");
    put_name(out, frame_binary_path(location), 0);
    if (line_has(line, FIELD_DSO_OFFSET) && location->binary && location->kind == FRAME_NATIVE) {
        put_text(out, "+0x");
        put_hex(out, location->offset + location->is_after_call, 0);
    }
    put_char(out, ')');
}

static void put_source_line(const struct script_line *line, const struct frame *location,
                            const struct source_frame *source)
{
    if (!line_has(line, FIELD_SOURCE_LINE) || (!location->binary && !location->names))
        return;
    put_text(line->out, "\n  ");
    put_name(line->out,
             !source->file      ? frame_binary_name(location)
             : line->full_paths ? source->file
                                : base_name(source->file),
             0);
    if (source->file)
        put_format(line->out, ":%u", source->line);
    else
        put_format(line->out, "[%" PRIx64 "]", location->offset + location->is_after_call);
}

/* Names are the costly part, so they are looked up only if shown. */
static const struct names *names_for(const struct script_line *line, const struct frame *location)
{
    bool needed = line_has(line, FIELD_SYMBOL) || line_has(line, FIELD_SOURCE_LINE);
    return frame_names(line->session->source->symbols, needed ? location : &(struct frame){0});
}

static void put_address_and_symbol(const struct script_line *line, const struct frame *location,
                                   const struct names *names, const char *function)
{
    put_hex(line->out, location->address, 16);
    if (line_has(line, FIELD_SYMBOL)) {
        put_char(line->out, ' ');
        put_symbol(line->out, location, names, function, line_has(line, FIELD_SYMBOL_OFFSET));
    }
}

void put_sampled_place(const struct script_line *line, const struct frame *location)
{
    const struct names *names = names_for(line, location);
    put_char(line->out, ' ');
    put_address_and_symbol(line, location, names, names_outer(names)->function);
    put_dso(line, location);
    put_source_line(line, location, names->frames);
}

/* Prints a line for the function and for each call inlined in it, and returns how many. */
static uint32_t put_frame(const struct script_line *line, const struct frame *location,
                          size_t limit)
{
    const struct names *names = names_for(line, location);
    uint32_t count = (uint32_t)MIN(names->count, limit);
    for (uint32_t i = 0; i < count; i++) {
        bool is_inlined = i + 1 < names->count;
        put_char(line->out, '\t');
        put_address_and_symbol(line, location, names, names->frames[i].function);
        if (!is_inlined)
            put_dso(line, location);
        put_source_line(line, location, &names->frames[i]);
        put_text(line->out, is_inlined ? " (inlined)\n" : "\n");
    }
    return count;
}

struct frame_text {
    struct frame location;
    uint64_t fields;
    size_t start;
    uint32_t size, lines;
};

static void forget_texts(struct frame_texts *texts)
{
    free(texts->by_hash);
    texts->by_hash = xcalloc(TEXT_COUNT, sizeof *texts->by_hash);
    texts->all.buffer.count = 0;
}

static const struct frame_text *text_of(const struct script_line *line, const struct frame *at)
{
    struct frame_texts *texts = line->texts;
    struct frame_text *text =
        &texts->by_hash[hash_u64(at->address + (uintptr_t)at->names + line->fields) % TEXT_COUNT];
    if (text->fields == line->fields && is_same_frame(&text->location, at))
        return text;
    size_t start = texts->all.buffer.count;
    struct script_line aside = *line;
    aside.out = &texts->all;
    uint32_t lines = put_frame(&aside, at, SIZE_MAX);
    *text = (struct frame_text){.location = *at,
                                .fields = line->fields,
                                .start = start,
                                .size = (uint32_t)(texts->all.buffer.count - start),
                                .lines = lines};
    return text;
}

void frame_texts_free(struct frame_texts *texts)
{
    free(texts->by_hash);
    vec_free(&texts->all.buffer);
    vec_free(&texts->stack);
    vec_free(&texts->tails);
}

static void add_inner_frame(struct frame_texts *texts, const struct frame_text *text)
{
    byte_vec *stack = &texts->stack;
    struct text_extent tail = vec_last(&texts->tails);
    if (tail.size + text->size > stack->count) {
        size_t start = stack->count - tail.size;
        size_t more = stack->count + text->size;
        (void)vec_extend(stack, more);
        memmove(stack->items + start + more, stack->items + start, tail.size);
    }
    tail = (struct text_extent){.size = tail.size + text->size, .lines = tail.lines + text->lines};
    memcpy(stack->items + stack->count - tail.size, texts->all.buffer.items + text->start,
           text->size);
    vec_push(&texts->tails, tail);
}

/* Returns the extent of the whole. */
static struct text_extent update_stack_text(const struct script_line *line,
                                            const struct stack *stack)
{
    struct frame_texts *texts = line->texts;
    if (!texts->by_hash || texts->all.buffer.count > TEXTS_SIZE)
        forget_texts(texts);
    size_t kept = texts->stack_fields == line->fields ? stack->kept : 0;
    texts->stack_fields = line->fields;
    (void)vec_slot(&texts->tails, 0);
    texts->tails.count = kept + 1;
    for (size_t i = stack->frames.count - kept; i--;)
        add_inner_frame(texts, text_of(line, &stack->frames.items[i]));
    return vec_last(&texts->tails);
}

struct truncation put_stack(const struct script_line *line)
{
    struct truncation truncation;
    const struct stack *stack = session_stack(line->session, line->sample, &truncation);
    const byte_vec *text = &line->texts->stack;
    size_t limit = (size_t)line->session->options.max_stack ?: SIZE_MAX;
    struct text_extent whole = update_stack_text(line, stack);
    put_char(line->out, '\n');
    if (whole.lines <= limit) {
        put_bytes(line->out, text->items + text->count - whole.size, whole.size);
    } else {
        for (size_t i = 0, left = limit; left; i++)
            left -= put_frame(line, &stack->frames.items[i], left);
    }
    /* The same frame that perf shows for the mark in uncork's files, but with a name. */
    if (stack->end != STACK_WHOLE && whole.lines < limit &&
        line->session->source->metadata->is_own) {
        struct frame mark = {.address = TRUNCATION_MARK_BASE + stack->end};
        put_char(line->out, '\t');
        put_hex(line->out, mark.address, 16);
        put_text(line->out, line_has(line, FIELD_SYMBOL) ? " [truncated]" : "");
        put_dso(line, &mark);
        put_char(line->out, '\n');
    }
    return truncation;
}

/* Data and branches may lie on the other side of the kernel's boundary from the sample. */
static struct frame locate_anywhere(const struct script_line *line, uint64_t address)
{
    const struct tasks *tasks = &line->session->source->tasks;
    struct frame location = locate(tasks, line->sample->thread, PERF_RECORD_MISC_USER, address);
    return location.binary || !address
               ? location
               : locate(tasks, line->sample->thread, PERF_RECORD_MISC_KERNEL, address);
}

static bool counts_page_faults(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

void put_data_address(const struct script_line *line)
{
    const struct record *record = line->sample->record;
    if (!counts_page_faults(&record->event->attr)) {
        put_hex(line->out, record->sample.address, 16);
        return;
    }
    struct frame location = locate_anywhere(line, record->sample.address);
    const struct names *names = names_for(line, &location);
    put_address_and_symbol(line, &location, names, names_outer(names)->function);
    put_dso(line, &location);
}

static void put_branch_end(const struct script_line *line, uint64_t address)
{
    struct frame location = locate_anywhere(line, address);
    if (line_has(line, FIELD_BRANCHES)) {
        put_format(line->out, "0x%" PRIx64, address);
    } else if (line_has(line, FIELD_BRANCH_SYMBOLS)) {
        const struct names *names = frame_names(line->session->source->symbols, &location);
        put_symbol(line->out, &location, names, names_outer(names)->function, true);
    } else {
        put_format(line->out, "0x%" PRIx64,
                   location.offset - (location.binary ? location.binary->key.base : 0));
    }
    put_dso(line, &location);
    put_char(line->out, '/');
}

static void put_branch_flags(struct output *out, uint64_t flags)
{
    static const char *const kinds[16] = {
        "",       "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",   "SYSCALL",
        "SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", "N/A"};
    static const char *const speculation[4] = {"-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
                                               "SPEC_CORRECT_PATH"};
    put_format(out, "%c/%c/%c/%u/%s/%s ", "-MPP"[flags & 3], flags & BIT(2) ? 'X' : '-',
               flags & BIT(3) ? 'A' : '-', (uint16_t)(flags >> 4), kinds[flags >> 20 & 15],
               speculation[flags >> 24 & 3]);
}

void put_branches(const struct script_line *line)
{
    const struct branch_stack *branches = &line->sample->record->sample.branches;
    for (size_t i = 0; i < branches->count; i++) {
        if (line_has(line, FIELD_BRANCHES) || !line_has(line, FIELD_BRANCH_SYMBOLS))
            put_char(line->out, ' ');
        put_branch_end(line, branches->items[i].from);
        put_branch_end(line, branches->items[i].to);
        put_branch_flags(line->out, branches->items[i].flags);
    }
}
