#include "perfdata/tracing.h"

#include "base/text.h"
#include "perfdata/feature.h"

#include <unistd.h>

#define TRACING_MAGIC "\027\010\104tracing"
#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

void tracing_begin_guarded_call(void)
{
    guarded_call_begin("libtraceevent", "a tracepoint's format");
}

static void parse_formats(struct tep_handle *tep, struct cursor *cursor, const char *system)
{
    for (uint32_t count = cursor_u32(cursor); count && !cursor->failed; count--) {
        struct bytes text = cursor_bytes(cursor, cursor_u64(cursor));
        tracing_begin_guarded_call();
        if (text.size)
            tep_parse_event(tep, (const char *)text.data, text.size, system);
        guarded_call_end();
    }
}

/* Each line is `0xADDRESS : "text"`. libtraceevent cuts `\n"` off a text, and looks for that
 * outside one that is too short. So the lines are split here, and every text gets that ending. */
static void parse_constant_strings(struct tep_handle *tep, struct bytes table)
{
    char *lines = xstrndup((const char *)table.data, table.size), *rest = lines;
    for (char *line; (line = next_item(&rest, "\n"));) {
        uint64_t address;
        if (!parse_u64(trim(strsep(&line, ":")), &address) || !line)
            continue;
        const char *text = trim(line);
        size_t ending = ends_with(text, "\\n\"") ? 3 : ends_with(text, "\"");
        char *ended = xasprintf("%.*s\\n\"", (int)(strlen(text) - ending), text);
        tep_register_print_string(tep, ended, address);
        free(ended);
    }
    free(lines);
}

static void parse(struct tep_handle *tep, struct cursor cursor)
{
    cursor_take(&cursor, strlen(TRACING_MAGIC));
    cursor_text(&cursor); /* the version */
    bool big_endian = cursor_u8(&cursor);
    cursor.swapped = big_endian != HOST_IS_BIG_ENDIAN;
    tep_set_file_bigendian(tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_local_bigendian(tep, HOST_IS_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_long_size(tep, cursor_u8(&cursor) == 4 ? 4 : 8);
    tep_set_page_size(tep, (int)cursor_u32(&cursor));

    /* header_page and header_event describe ftrace's own buffers, which a recording lacks. */
    for (int i = 0; i < 2; i++) {
        cursor_text(&cursor);
        cursor_take(&cursor, cursor_u64(&cursor));
    }
    parse_formats(tep, &cursor, "ftrace");
    for (uint32_t systems = cursor_u32(&cursor); systems && !cursor.failed; systems--)
        parse_formats(tep, &cursor, cursor_text(&cursor));

    cursor_take(&cursor, cursor_u32(&cursor)); /* kallsyms */
    struct bytes strings = cursor_bytes(&cursor, cursor_u32(&cursor));
    if (strings.size)
        parse_constant_strings(tep, strings);
}

struct tep_event *tracing_format(struct metadata *metadata, const struct recorded_event *event)
{
    if (event->attr.type != PERF_TYPE_TRACEPOINT || !metadata->features[FEATURE_TRACING_DATA].size)
        return NULL;
    if (!metadata->tracepoints) {
        tep_set_loglevel(TEP_LOG_NONE);
        metadata->tracepoints = tep_alloc();
        if (!metadata->tracepoints)
            return NULL;
        tep_set_flag(metadata->tracepoints, TEP_NSEC_OUTPUT);
        metadata->tracepoint_plugins = tep_load_plugins(metadata->tracepoints);
        parse(metadata->tracepoints, feature_cursor(metadata, FEATURE_TRACING_DATA));
    }
    return tep_find_event(metadata->tracepoints, (int)event->attr.config);
}

void tracing_name_events(struct metadata *metadata)
{
    vec_for_each (event, &metadata->events) {
        if (!(*event)->name_is_derived || (*event)->attr.type != PERF_TYPE_TRACEPOINT)
            continue;
        struct tep_event *format = tracing_format(metadata, *event);
        const char *name =
            format ? arena_printf(&metadata->arena, "%s:%s", format->system, format->name)
                   : map_get(&metadata->tracepoint_names, (*event)->attr.config).pointer;
        (*event)->name = name ?: (*event)->name;
    }
}

static void pack_file(byte_vec *out, const char *text)
{
    pack_u64(out, strlen(text));
    pack_bytes(out, text, strlen(text));
}

void tracing_store(struct metadata *metadata, const struct tracing_files *files)
{
    byte_vec out = {0};
    pack_text(&out, TRACING_MAGIC "0.6");
    pack_bytes(&out, (uint8_t[]){HOST_IS_BIG_ENDIAN, sizeof(long)}, 2);
    pack_u32(&out, (uint32_t)getpagesize());
    pack_text(&out, "header_page");
    pack_file(&out, files->header_page);
    pack_text(&out, "header_event");
    pack_file(&out, files->header_event);
    pack_u32(&out, 0); /* ftrace's own formats */

    /* A system may appear any number of times, so each format gets an entry. */
    pack_u32(&out, (uint32_t)files->format_count);
    for (size_t i = 0; i < files->format_count; i++) {
        pack_text(&out, files->formats[i].system);
        pack_u32(&out, 1);
        pack_file(&out, files->formats[i].text);
    }
    pack_u32(&out, 0); /* kallsyms */
    pack_u32(&out, (uint32_t)strlen(files->printk_formats));
    pack_bytes(&out, files->printk_formats, strlen(files->printk_formats));
    pack_u64(&out, 0); /* saved command names */
    feature_store(metadata, FEATURE_TRACING_DATA, &out);
}
