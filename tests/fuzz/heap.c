/* The rings of --heap, with the input in the part of a program that writes anything anywhere. What
 * comes of it is then read as a recording would be, or else the input itself is. */
#include "session/heap.h"
#include "fuzz.h"
#include "perfdata/extension.h"
#include "sources/heap/heap_source.h"
#include "sources/heap/tracker.h"

#define RINGS 2
#define PROCESSES 3

enum action { WRITE_ENTRY, WRITE_BYTES, SCRIBBLE, DRAIN, TASK_RECORD, READ_LOG, ACTION_COUNT };

struct scribbler {
    struct heap_channel channel;
    struct heap_tracker tracker;
    struct metadata logs;
    uint64_t time;
};

static void track(void *context, const struct heap_entry *entry, struct bytes whole)
{
    struct scribbler *program = context;
    require(whole.size >= sizeof *entry && whole.size <= HEAP_ENTRY_LIMIT);
    for (size_t at = 0; at < whole.size; at += HEAP_PART_SIZE) {
        struct sample sample = {
            .pid = entry->pid,
            .time = ++program->time,
            .address = at,
            .period = whole.size,
            .raw = {.data = whole.data + at, .size = MIN(whole.size - at, HEAP_PART_SIZE)}};
        if (heap_tracker_add(&program->tracker, &sample))
            require(sample.period >= MAX(sample.weight, 1) && sample.stack.size < whole.size);
    }
}

static void append(struct scribbler *program, size_t number, struct bytes bytes)
{
    struct heap_ring *ring = &program->channel.shared->rings[number];
    if (bytes.size)
        memcpy(program->channel.shared->data[number] + ring->head % HEAP_RING_SIZE, bytes.data,
               bytes.size);
    ring->head += bytes.size;
}

/* Small numbers, so that ids and addresses meet. */
static void write_entry(struct scribbler *program, size_t ring, struct cursor fields)
{
    struct {
        struct heap_entry entry;
        struct heap_call call;
    } whole = {.entry = {.size = sizeof whole, .tid = 1}};
    whole.entry.kind = cursor_u8(&fields) % HEAP_ENTRY_KINDS;
    whole.entry.pid = 1 + cursor_u8(&fields) % PROCESSES;
    uint64_t *numbers[] = {&whole.entry.id,
                           &whole.call.address,
                           &whole.call.size,
                           &whole.call.interval,
                           &whole.call.unmapped.address,
                           &whole.call.unmapped.size,
                           &whole.call.unmapped.before};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = cursor_varint(&fields);
    append(program, ring, (struct bytes){.data = (const uint8_t *)&whole, .size = sizeof whole});
}

static void notice_task(struct scribbler *program, struct cursor fields)
{
    static const uint32_t types[] = {PERF_RECORD_COMM, PERF_RECORD_FORK, PERF_RECORD_EXIT};
    struct perf_event_header header = {.type = types[cursor_u8(&fields) % COUNT_OF(types)],
                                       .misc = PERF_RECORD_MISC_COMM_EXEC};
    struct record record = {.header = &header, .sample.time = ++program->time};
    int32_t pid = 1 + cursor_u8(&fields) % PROCESSES;
    if (header.type == PERF_RECORD_COMM)
        record.body.comm = (struct comm_record){.pid = pid, .tid = pid, .name = "program"};
    else
        record.body.task = (struct task_record){.pid = pid, .tid = pid + cursor_u8(&fields)};
    heap_tracker_notice(&program->tracker, &record);
}

/* Returns whether the logs were sound. */
static bool read_logs(const struct metadata *logs)
{
    struct heap heap = {0};
    heap_load(&heap, &(struct origin){.metadata = logs}, &(time_ranges){0});
    heap_free(&heap);
    return !heap.is_damaged;
}

/* Each action is a byte for itself, one for the ring, and one for the size of what follows. */
static void act(struct scribbler *program, struct cursor *input)
{
    enum action action = cursor_u8(input) % ACTION_COUNT;
    size_t ring = cursor_u8(input) % RINGS;
    struct bytes content = cursor_bytes(input, cursor_u8(input));
    struct cursor fields = cursor_over(content.data, content.size);
    if (action == WRITE_ENTRY) {
        write_entry(program, ring, fields);
    } else if (action == WRITE_BYTES) {
        append(program, ring, content);
    } else if (action == SCRIBBLE) {
        program->channel.shared->rings[ring].head = cursor_varint(&fields);
        program->channel.shared->rings[ring].tail = cursor_varint(&fields);
    } else if (action == DRAIN) {
        heap_channel_drain(&program->channel, track, program);
    } else if (action == TASK_RECORD) {
        notice_task(program, fields);
    } else {
        read_logs(&(struct metadata){.heap_logs = {.items = &content, .count = 1}});
    }
}

void fuzz_heap(struct cursor input)
{
    struct scribbler program = {0};
    struct error error;
    require(heap_channel_open(&program.channel, CLOCK_MONOTONIC, &error));
    while (input.left)
        act(&program, &input);
    heap_channel_drain(&program.channel, track, &program);
    heap_tracker_flush(&program.tracker);

    /* Whatever the program did, what goes into a recording must be readable. */
    const byte_vec *records = &program.tracker.records;
    for (size_t at = 0; at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        vec_push(&program.logs.heap_logs, extension_content(header, EXTENSION_HEAP));
        at += header->size;
    }
    require(read_logs(&program.logs));

    metadata_free(&program.logs);
    heap_tracker_free(&program.tracker);
    heap_channel_close(&program.channel);
}
