#include "cli/commands.h"
#include "cli/read_options.h"
#include "report/description.h"

struct settings {
    struct reader_options input;
    struct evlist_options evlist;
};

#define FIELD(member) offsetof(struct evlist_options, member)
static const struct option options[] = {
    FLAG('v', "verbose", attrs, "add each event's attr"),
    FLAG('F', "freq", rates, "add how often each event was sampled"),
    FLAG('g', "group", groups, "show groups"),
    FLAG(0, "trace-fields", trace_fields, "add each tracepoint's fields"),
    {0},
};

static void show(struct output *out, struct reader *reader, const void *evlist)
{
    print_evlist(out, reader_metadata(reader), evlist);
}

static int run(struct invocation *invocation)
{
    struct settings settings = {.input.as_stored = true};
    int status;
    if (!parse_reading_command(invocation, &settings, &settings.input, &status))
        return status;
    return show_reader(&settings.input, show, &settings.evlist);
}

const struct command evlist_command = {
    .name = "evlist",
    .summary = "List the events of a recording",
    .usage = "[OPTIONS]",
    .example = "uncork evlist -v -i perf.data",
    .syntax = {(const struct option_group[]){
        {"Output", options, offsetof(struct settings, evlist)},
        {"Input", input_option_table, offsetof(struct settings, input)},
        {0}}},
    .run = run,
};
