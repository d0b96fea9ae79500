#include "cli/read_options.h"
#include "cli/stat_settings.h"
#include "perfdata/feature.h"
#include "stat/count_file.h"

struct replay {
    struct stat_settings *settings;
    struct count_reader file;
    struct count_table table;
    struct counts previous;
    struct stat_printer printer;
    struct output out, title;
    size_t rounds;
};

static void put_command_line(struct output *title, const struct metadata *metadata)
{
    struct cursor cursor = feature_cursor(metadata, FEATURE_COMMAND_LINE);
    put_char(title, '\'');
    put_text(title, !cursor.left && metadata->is_pipe ? "pipe" : "");
    for (uint32_t i = 0, count = cursor_u32(&cursor); i < count && !cursor.failed; i++)
        put_format(title, "%s%s", i ? " " : "", feature_take_text(&cursor));
    put_char(title, '\'');
}

/* The options that were given win over those that the file was recorded with. */
static bool start_printing(struct replay *replay, struct error *error)
{
    const struct count_reader *file = &replay->file;
    struct table_options *options = &replay->table.options;
    *options = replay->settings->table;
    options->aggregation = options->aggregation ? options->aggregation : file->config.aggregation;
    options->unscaled |= file->config.unscaled;

    bool by_thread = options->aggregation == PER_THREAD;
    vec_for_each (count, &file->counts.all)
        if (options->aggregation && (by_thread ? count->tid : count->cpu) < 0)
            return fail(error, "%s has no counts for each %s; record with %s", file->name,
                        by_thread ? "thread" : "CPU", by_thread ? "-p or -t" : "-a or -C");
    if (!stat_open_printer(replay->settings, &replay->out, &replay->printer, error))
        return false;
    put_command_line(&replay->title, file->metadata);
    replay->printer.title = output_text(&replay->title);
    return true;
}

static bool replay_rounds(struct replay *replay, struct reader *reader, struct error *error)
{
    struct count_reader *file = &replay->file;
    *file = (struct count_reader){
        .metadata = reader_metadata(reader), .name = reader_name(reader), .table = &replay->table};
    enum count_reading reading;
    while ((reading = count_reader_next_round(file, reader, error)) == COUNTS_READ) {
        if (!replay->rounds++ && !start_printing(replay, error))
            return false;
        count_table_show_interval(&replay->table, &file->counts, &replay->previous);
        if (file->config.interval_ms)
            stat_print_interval(&replay->printer, &replay->table);
        else
            stat_print_totals(&replay->printer, &replay->table, NULL);
    }
    return reading == COUNTS_AT_END &&
           (replay->rounds || fail(error,
                                   "%s has no counts: 'uncork stat record' stores those, and "
                                   "'uncork report' shows samples",
                                   file->name));
}

static int run_report(struct invocation *invocation)
{
    struct stat_settings settings = stat_default_settings();
    struct error error;
    int status;
    if (!parse_reading_command(invocation, &settings, &settings.input, &status))
        return status;
    if (!stat_check_format(&settings, &error))
        return usage_error(invocation, "%s", error.message);

    settings.input.as_stored = true;
    struct replay replay = {
        .settings = &settings, .out = output_to_memory(), .title = output_to_memory()};
    struct reader *reader = reader_open(&settings.input, &error);
    bool replayed = reader && replay_rounds(&replay, reader, &error);
    status =
        finish_output(&replay.out, replayed ? STATUS_OK : report_failure(&error, STATUS_FAILURE));
    vec_free(&replay.title.buffer);
    vec_free(&replay.previous.all);
    count_table_free(&replay.table);
    count_reader_free(&replay.file);
    reader_close(reader);
    return status;
}

const struct command stat_report_command = {
    .name = "stat report",
    .summary = "Print the counts that 'stat record' stored",
    .usage = "[OPTIONS]",
    .example = "uncork stat record -a -- sleep 1\nuncork stat report --per-core",
    .syntax = {stat_report_option_groups, " --per-cache --per-cluster "},
    .run = run_report,
};
