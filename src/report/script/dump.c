#include "report/script/dump.h"

#include "base/escape.h"
#include "report/script/record_text.h"

#include <inttypes.h>

#define BYTES_IN_ROW 16

static void put_hex_rows(struct output *out, const struct perf_event_header *header)
{
    const uint8_t *bytes = (const uint8_t *)header;
    put_format(out, ".\n. ... raw event: size %u bytes\n", header->size);
    for (size_t start = 0; start < header->size; start += BYTES_IN_ROW) {
        size_t count = MIN(header->size - start, BYTES_IN_ROW);
        put_format(out, ".  %04zx: ", start);
        for (size_t i = start; i < start + count; i++)
            put_bytes(
                out,
                (char[]){' ', "0123456789abcdef"[bytes[i] >> 4], "0123456789abcdef"[bytes[i] & 15]},
                3);
        put_repeated(out, ' ', 2 + 3 * (int)(BYTES_IN_ROW - count));
        for (size_t i = start; i < start + count; i++)
            put_char(out, bytes[i] >= ' ' && bytes[i] <= '~' ? (char)bytes[i] : '.');
        put_char(out, '\n');
    }
}

static void put_words(struct output *out, const char *title, struct words words)
{
    if (words.count)
        put_format(out, "... %s: nr:%zu\n", title, words.count);
    for (size_t i = 0; i < words.count; i++)
        put_format(out, "..... %2zu: %016" PRIx64 "\n", i, words.items[i]);
}

static void put_sample(struct output *out, const struct record *record)
{
    const struct sample *sample = &record->sample;
    uint64_t type = record->event->attr.sample_type;
    put_format(out,
               "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64
               " addr: %#" PRIx64 "\n",
               sample->misc, sample->pid, sample->tid, sample->ip, sample->period, sample->address);
    put_words(out, "FP chain", sample->chain);
    if (sample->branches.count)
        put_format(out, "... branch stack: nr:%zu\n", sample->branches.count);
    for (size_t i = 0; i < sample->branches.count; i++)
        put_format(out, "..... %2zu: %016" PRIx64 " -> %016" PRIx64 "\n", i,
                   sample->branches.items[i].from, sample->branches.items[i].to);
    put_words(out, "user regs", sample->user_registers.values);
    put_words(out, "intr regs", sample->interrupt_registers.values);
    if (sample->stack_space)
        put_format(out, "... ustack: size %zu\n", sample->stack.size);
    if (type & PERF_SAMPLE_WEIGHT_TYPE)
        put_format(out, "... weight: %" PRIu64 "\n", sample->weight);
    if (type & PERF_SAMPLE_DATA_SRC)
        put_format(out, " . data_src: 0x%" PRIx64 "\n", sample->data_source);
    for (size_t i = 0; i < sample_counter_count(&record->event->attr, sample); i++) {
        struct counter_value counter = sample_counter(&record->event->attr, sample, i);
        put_format(out, "..... id %016" PRIx64 ", value %016" PRIx64 "\n", counter.id,
                   counter.value);
    }
}

static void print_record(struct output *out, const char *file, const struct record *record)
{
    const struct perf_event_header *header = record->header;
    put_format(out, "\n%#" PRIx64 "@", record->offset);
    put_name(out, file, 0);
    put_format(out, " [%#x]: event: %u\n", header->size, header->type);
    put_hex_rows(out, header);
    put_char(out, '\n');
    if (record->sample.cpu >= 0)
        put_format(out, "%d ", record->sample.cpu);
    if (record->event)
        put_format(out, "%" PRIu64 " ", record->sample.time);
    put_format(out, "%#" PRIx64 " [%#x]: ", record->offset, header->size);
    (header->type == PERF_RECORD_SAMPLE ? put_sample : put_record_text)(out, record);
}

void print_record_counts(struct output *out, struct reader *reader, bool verbose)
{
    uint64_t by_type[RECORD_LAST_OF_TOOLS + 1] = {0};
    uint64_t total = 0;
    u64_vec by_event = {0};
    for (const struct record *record; !out->failure && (record = reader_next(reader)); total++) {
        uint32_t type = record->header->type;
        by_type[record_type_name(type) ? type : 0]++;
        if (type == PERF_RECORD_SAMPLE)
            ++*vec_slot(&by_event, record->event->index);
        if (verbose)
            print_record(out, reader_name(reader), record);
    }

    put_format(out, "\nAggregated stats:\n%20s events: %10" PRIu64 "\n", "TOTAL", total);
    for (uint32_t type = 0; type < COUNT_OF(by_type); type++)
        if (by_type[type])
            put_format(out, "%20s events: %10" PRIu64 "  (%4.1f%%)\n",
                       record_type_name(type) ?: "UNKNOWN", by_type[type],
                       100.0 * (double)by_type[type] / (double)total);
    for (size_t i = 0; i < by_event.count; i++) {
        if (!by_event.items[i])
            continue;
        put_name(out, reader_metadata(reader)->events.items[i]->name, 0);
        put_format(out, " stats:\n%20s events: %10" PRIu64 "\n", "SAMPLE", by_event.items[i]);
    }
    vec_free(&by_event);
}
