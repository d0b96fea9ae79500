/* The region channel, with the input in the part of a program that writes anything anywhere. */
#include "base/io.h"
#include "control/region_channel.h"
#include "fuzz.h"
#include "perfdata/extension.h"
#include "regions/tracker.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <uncork/region/channel.h>
#include <unistd.h>

#define THREADS 4

enum action { APPEND, DRAIN, SCRIBBLE_ON_SLOT, SCRIBBLE_ON_HEADER, EXIT, SWITCH, ACTION_COUNT };

struct program {
    struct region_channel channel;
    struct uncork_channel layout; /* as it was before any scribbling */
    struct region_tracker tracker;
    int memory; /* its own open file, whose locks keep slots taken */
};

static void track(void *tracker, const struct mark *mark)
{
    require(!mark->name || strlen(mark->name) <= MARK_NAME_LIMIT);
    region_tracker_add(tracker, mark);
}

static void drain(struct program *program, bool last)
{
    require(write_all(program->channel.doorbell_input, "", 1));
    program->channel.checked_at = 0;
    region_channel_drain(&program->channel, last, track, &program->tracker);
}

static void lock_slot(const struct program *program, uint32_t thread, short type)
{
    struct flock lock = {.l_type = type, .l_start = thread, .l_len = 1};
    require(fcntl(program->memory, F_OFD_SETLK, &lock) == 0);
}

static void append(struct program *program, uint32_t thread, struct uncork_slot *slot,
                   struct bytes entry)
{
    const struct uncork_channel *layout = &program->layout;
    if (!slot->tid) {
        lock_slot(program, thread, F_WRLCK);
        slot->pid = slot->tid = (int32_t)thread + 1;
    }
    uint64_t ring = layout->rings_offset + thread * (layout->ring_size + UNCORK_RING_SLACK);
    require(
        pwrite_all(program->memory, entry.data, entry.size, ring + slot->head % layout->ring_size));
    slot->head += (uint32_t)entry.size;
}

/* Each action is a byte for itself, one for the thread, and one for the size of what follows. */
static void act(struct program *program, struct cursor *input)
{
    enum action action = cursor_u8(input) % ACTION_COUNT;
    uint32_t thread = cursor_u8(input) % THREADS;
    struct bytes content = cursor_bytes(input, cursor_u8(input));
    char *table = (char *)program->channel.shared;
    struct uncork_slot *slot = (struct uncork_slot *)(table + UNCORK_SLOTS_OFFSET) + thread;
    struct cursor fields = cursor_over(content.data, content.size);
    if (action == APPEND)
        append(program, thread, slot, content);
    else if (action == DRAIN)
        drain(program, false);
    else if (action == SCRIBBLE_ON_SLOT)
        cursor_copy(&fields, slot, MIN(content.size, sizeof *slot));
    else if (action == SCRIBBLE_ON_HEADER)
        cursor_copy(&fields, table, content.size);
    else if (action == EXIT)
        lock_slot(program, thread, F_UNLCK);
    else
        region_tracker_switch(&program->tracker, thread % 2,
                              input->left ? UINT16_MAX / input->left : 0);
}

/* Whatever the program did, what goes into a recording must be readable. */
static void require_sound_log(const byte_vec *records)
{
    for (size_t at = 0; at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        struct bytes content = extension_content(header, EXTENSION_REGIONS);
        struct region_log_reader log = region_log_over(content);
        while (region_log_next(&log)) {
        }
        require(content.size && !log.cursor.failed);
        vec_free(&log.names);
        at += header->size;
    }
}

/* The first byte chooses how many counters each entry has. */
void fuzz_regions(struct cursor input)
{
    struct mark_counters counters = {cursor_u8(&input) % 3, {{.event = 0}, {.event = 1}}};
    counters.all[0].group_size = (uint8_t)counters.count;
    struct region_table table = {0};
    byte_vec records = {0};
    struct program program = {.tracker = {&table, &records, .counters = &counters}};
    struct error error;
    require(region_channel_open(&program.channel, true, CLOCK_MONOTONIC, &error));
    region_channel_set_counters(&program.channel, &counters);
    program.layout = *program.channel.shared;
    program.channel.slot_count = THREADS;
    program.memory = open(strchr(program.channel.variable, '=') + 1, O_RDWR | O_CLOEXEC);
    require(program.memory >= 0);

    while (input.left)
        act(&program, &input);
    drain(&program, true);
    region_tracker_flush(&program.tracker);
    region_tracker_note_problems(&program.tracker, NULL);
    require_sound_log(&records);

    close(program.memory);
    region_channel_close(&program.channel);
    region_tracker_free(&program.tracker);
    region_table_free(&table);
    vec_free(&records);
}
