#include "report/description.h"

#include "base/clock.h"
#include "base/escape.h"
#include "events/attr_text.h"
#include "perfdata/feature.h"
#include "perfdata/tracing.h"

#include <inttypes.h>

static void put_text_feature(struct output *out, const struct metadata *metadata, enum feature id,
                             const char *title)
{
    if (!metadata->features[id].data)
        return;
    put_format(out, "# %s : ", title);
    put_name(out, feature_text(metadata, id), 0);
    put_char(out, '\n');
}

static void put_machine(struct output *out, const struct metadata *metadata)
{
    put_text_feature(out, metadata, FEATURE_HOSTNAME, "hostname");
    put_text_feature(out, metadata, FEATURE_OS_RELEASE, "os release");
    put_text_feature(out, metadata, FEATURE_VERSION, "perf version");
    put_text_feature(out, metadata, FEATURE_ARCH, "arch");
    struct cursor cpus = feature_cursor(metadata, FEATURE_CPU_COUNT);
    uint32_t available = cursor_u32(&cpus);
    if (cpus.left)
        put_format(out, "# nrcpus online : %u\n# nrcpus avail : %u\n", cursor_u32(&cpus),
                   available);
    put_text_feature(out, metadata, FEATURE_CPU_DESCRIPTION, "cpudesc");
    put_text_feature(out, metadata, FEATURE_CPU_ID, "cpuid");
    struct cursor memory = feature_cursor(metadata, FEATURE_TOTAL_MEMORY);
    if (memory.left)
        put_format(out, "# total memory : %" PRIu64 " kB\n", cursor_u64(&memory));
}

static void put_command_line(struct output *out, struct cursor words)
{
    if (!words.left)
        return;
    put_text(out, "# cmdline : ");
    for (uint32_t count = cursor_u32(&words); count && !words.failed; count--) {
        put_name(out, feature_take_text(&words), 0);
        put_char(out, ' ');
    }
    put_char(out, '\n');
}

static void put_event(struct output *out, const struct recorded_event *event)
{
    put_text(out, "# event : name = ");
    put_name(out, event->name, 0);
    put_text(out, ", , id = {");
    vec_for_each (id, &event->ids)
        put_format(out, "%s %" PRIu64, id == event->ids.items ? "" : ",", *id);
    put_text(out, " }, ");

    struct output attr = output_to_memory();
    put_attr_line(&attr, &event->attr);
    for (const char *next = output_text(&attr); *next; next++)
        put_bytes(out, *next == ':' ? " =" : next, *next == ':' ? 2 : 1);
    vec_free(&attr.buffer);
    put_char(out, '\n');
}

static void put_pmus(struct output *out, struct cursor pmus)
{
    if (!pmus.left)
        return;
    const char *gap = "# pmu mappings: ";
    for (uint32_t count = cursor_u32(&pmus); count && !pmus.failed; count--, gap = ", ") {
        uint32_t type = cursor_u32(&pmus);
        put_text(out, gap);
        put_name(out, feature_take_text(&pmus), 0);
        put_format(out, " = %u", type);
    }
    put_text(out, *gap == '#' ? "" : "\n");
}

static void put_group(struct output *out, const struct metadata *metadata,
                      const struct recorded_event *leader)
{
    put_name(out, leader->group_name ?: "", 0);
    for (uint32_t i = 0; i < leader->group_size; i++) {
        put_char(out, i ? ',' : '{');
        put_name(out, metadata->events.items[leader->index + i]->name, 0);
    }
    put_char(out, '}');
}

static void put_times(struct output *out, struct cursor times)
{
    uint64_t first = cursor_u64(&times);
    uint64_t last = cursor_u64(&times);
    if (!times.failed)
        put_format(out,
                   "# time of first sample : %" PRIu64 ".%06" PRIu64 "\n"
                   "# time of last sample : %" PRIu64 ".%06" PRIu64 "\n"
                   "# sample duration : %10.3f ms\n",
                   first / NS_PER_S, first % NS_PER_S / NS_PER_US, last / NS_PER_S,
                   last % NS_PER_S / NS_PER_US, (double)(last - first) / NS_PER_MS);
}

static void put_storage(struct output *out, const struct metadata *metadata)
{
    struct cursor clock = feature_cursor(metadata, FEATURE_CLOCK_DATA);
    cursor_u32(&clock);
    if (clock.left)
        put_format(out, "# clockid: %u\n", cursor_u32(&clock));
    struct cursor compression = feature_cursor(metadata, FEATURE_COMPRESSED);
    cursor_take(&compression, 8);
    uint32_t level = cursor_u32(&compression);
    if (compression.left)
        put_format(out, "# compressed : Zstd, level = %u, ratio = %u\n", level,
                   cursor_u32(&compression));
}

void print_header(struct output *out, const struct metadata *metadata)
{
    char date[64];
    put_text(out, "# ========\n");
    if (metadata->modified && ctime_r(&(time_t){metadata->modified}, date))
        put_format(out, "# captured on    : %s", date);
    struct file_section data = metadata->header.data;
    put_format(out,
               "# header version : 1\n# data offset    : %" PRIu64 "\n# data size      : %" PRIu64
               "\n# feat offset    : %" PRIu64 "\n",
               data.offset, data.size, data.offset + data.size);
    put_machine(out, metadata);
    put_command_line(out, feature_cursor(metadata, FEATURE_COMMAND_LINE));
    vec_for_each (event, &metadata->events)
        put_event(out, *event);
    put_pmus(out, feature_cursor(metadata, FEATURE_PMU_MAPPINGS));
    vec_for_each (event, &metadata->events) {
        if ((*event)->group_size > 1) {
            put_text(out, "# group: ");
            put_group(out, metadata, *event);
            put_char(out, '\n');
        }
    }
    put_times(out, feature_cursor(metadata, FEATURE_SAMPLE_TIME));
    put_storage(out, metadata);
    put_text(out, "# ========\n#\n");
}

static void put_trace_fields(struct output *out, const struct tep_event *format)
{
    put_text(out, format ? ": trace_fields: " : ": (not a tracepoint)");
    for (struct tep_format_field *field = format ? format->format.fields : NULL; field;
         field = field->next) {
        put_name(out, field->name, 0);
        put_text(out, field->next ? "," : "");
    }
}

void print_evlist(struct output *out, struct metadata *metadata,
                  const struct evlist_options *options)
{
    vec_for_each (entry, &metadata->events) {
        const struct recorded_event *event = *entry;
        if (options->groups && event->leader != event->index)
            continue;
        if (options->groups && event->group_size > 1)
            put_group(out, metadata, event);
        else
            put_name(out, event->name, 0);

        if (options->attrs) {
            put_text(out, ": ");
            put_attr_line(out, &event->attr);
        } else if (options->rates) {
            put_format(out, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
                       (uint64_t)event->attr.sample_period);
        }
        if (options->trace_fields)
            put_trace_fields(out, tracing_format(metadata, event));
        put_char(out, '\n');
    }
}
