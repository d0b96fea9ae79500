#include "formats/page_inputs.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/writing.h"
#include "perfdata/feature.h"

#include <inttypes.h>
#include <stdio.h>

static void put_fact(struct json *json, const char *key, const char *value)
{
    if (!*value)
        return;
    json_key(json, key);
    json_string(json, NULL, value);
}

static void put_facts(struct json *json, const struct history_input *input,
                      const struct export_options *options)
{
    char *command = input_command_line(input, false);
    put_fact(json, "Command", command);
    free(command);
    char text[64];
    struct tm date;
    time_t start = (time_t)((input->first + input->to_wall_clock) / NS_PER_S);
    if (input->has_times && gmtime_r(&start, &date) &&
        strftime(text, sizeof text, "%F %T UTC", &date))
        put_fact(json, "Recorded", text);
    put_fact(json, "Host", input_host(input, options));
    put_fact(json, "Kernel", feature_text(input->about, FEATURE_OS_RELEASE));
    put_fact(json, "Architecture", feature_text(input->about, FEATURE_ARCH));
    put_fact(json, "Processor", feature_text(input->about, FEATURE_CPU_DESCRIPTION));
    struct cursor cpus = feature_cursor(input->about, FEATURE_CPU_COUNT);
    cursor_u32(&cpus); /* those that could be online */
    snprintf(text, sizeof text, "%u", cursor_u32(&cpus));
    put_fact(json, "CPUs", cpus.failed ? "" : text);
    struct cursor memory = feature_cursor(input->about, FEATURE_TOTAL_MEMORY);
    if (memory.left)
        put_fact(json, "Memory", format_size(cursor_u64(&memory) * KIB).text);
    vec_for_each (label, &options->labels)
        put_fact(json, label->key, label->value);
}

void put_page_inputs(struct json *json, const struct history *history,
                     const struct export_options *options)
{
    const struct session *session = history->session;
    uint64_t duration = 0;
    json_array(json, "inputs");
    vec_for_each (input, &history->inputs) {
        json_object(json, NULL);
        json_string(json, "name", input->name);
        json_string_format(json, "start", "%" PRIu64, input->first);
        json_object(json, "facts");
        put_facts(json, input, options);
        if (!session_is_merge(session) && session->source->origins.items[0]->metadata)
            json_string(json, "Quality", tally_summary(&session->source->tally).text);
        json_end(json);
        json_end(json);
        if (input->has_times)
            duration = MAX(duration, (input->last - input->first) / NS_PER_US + 1);
    }
    json_end(json);
    json_unsigned(json, "duration", duration);
}
