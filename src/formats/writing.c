#include "formats/writing.h"

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/feature.h"

#include <libdeflate.h>

#define GZIP_LEVEL 6
/* The kernel's limit for process ids is below this. */
#define IDS_PER_SOURCE 10000000

byte_vec gzipped(const byte_vec *plain)
{
    libdeflate_set_memory_allocator(xmalloc, free);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
    byte_vec packed = {0};
    vec_reserve(&packed, libdeflate_gzip_compress_bound(compressor, plain->count));
    packed.count = libdeflate_gzip_compress(compressor, plain->items, plain->count, packed.items,
                                            packed.capacity);
    libdeflate_free_compressor(compressor);
    return packed;
}

char *input_command_line(const struct history_input *input, bool only_workload)
{
    struct cursor words = feature_cursor(input->about, FEATURE_COMMAND_LINE);
    struct output line = output_to_memory();
    bool is_wanted = !only_workload;
    for (uint32_t count = cursor_u32(&words); count && !words.failed; count--) {
        const char *word = feature_take_text(&words);
        if (is_wanted)
            put_format(&line, *word && !strchr(word, ' ') ? "%s%s" : "%s'%s'",
                       line.buffer.count ? " " : "", word);
        is_wanted |= text_equal(word, "--");
    }
    return (char *)output_text(&line);
}

char *history_title(const struct history *history)
{
    char *command =
        history->inputs.count == 1 ? input_command_line(history->inputs.items, true) : NULL;
    if (command && *command)
        return command;
    free(command);
    return xstrdup(base_name(history->session->source->name));
}

const char *input_host(const struct history_input *input, const struct export_options *options)
{
    return options->host ?: feature_text(input->about, FEATURE_HOSTNAME);
}

int64_t track_unique_id(const struct track *track, int32_t id)
{
    return (int64_t)track->input * IDS_PER_SOURCE + MAX(id, 0);
}

uint64_t sample_length(const struct history *history, const struct history_sample *sample)
{
    const struct recorded_event *event = sample_event(history, sample);
    if (!track_input(history, history_track(history, sample->track))->has_times)
        return sample->weight.samples * NS_PER_US;
    if (sample->begin != sample->end)
        return sample->end - sample->begin;
    if (event_counts_nanoseconds(event))
        return sample->period;
    return event->attr.freq && event->attr.sample_freq ? NS_PER_S / event->attr.sample_freq
                                                       : NS_PER_MS;
}

char *track_title(const struct history *history, const struct track *track)
{
    const char *input = track_input(history, track)->name;
    if (track->tid < 0)
        return track->pid > 0 ? xasprintf("ended tasks of %d", track->pid) : xstrdup(input);
    return history->inputs.count > 1 ? xasprintf("%s %d (%s)", track->name, track->tid, input)
                                     : xasprintf("%s %d", track->name, track->tid);
}
