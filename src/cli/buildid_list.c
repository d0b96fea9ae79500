#include "base/escape.h"
#include "base/io.h"
#include "binaries/search.h"
#include "cli/commands.h"
#include "cli/read_options.h"
#include "host/kernel.h"

#include <unistd.h>

struct settings {
    struct session_options session;
    bool with_hits, kernel;
};

#define FIELD(member) offsetof(struct settings, member)
static const struct option options[] = {
    FLAG('H', "with-hits", with_hits, "only the binaries that were sampled"),
    FLAG('k', "kernel", kernel, "the build id of the running kernel instead"),
    {0},
};

static void print_once(struct output *out, struct interner *printed, struct build_id id,
                       const char *path)
{
    char *line = xasprintf("%-40s %s", build_id_text(&id).text, path);
    size_t count = printed->values.count;
    if (id.size && intern_text_id(printed, line) == count) {
        put_name(out, line, 0);
        put_char(out, '\n');
    }
    free(line);
}

static bool show(struct output *out, struct session *session, const void *context,
                 struct error *error)
{
    const struct settings *settings = context;
    const struct metadata *metadata = session->source->metadata;
    VEC(bool) was_sampled = {0};
    /* Where the list is absent or comes late, the records tell. */
    bool needs_records = settings->with_hits || !metadata->features[FEATURE_BUILD_ID].data;
    for (struct resolved_sample sample; needs_records && session_next(session, &sample);) {
        const struct binary *binary = source_leaf(session->source, &sample).binary;
        if (binary)
            *vec_slot(&was_sampled, binary->id) = true;
    }

    struct interner printed = {0};
    vec_for_each (listed, &metadata->binaries)
        if (!settings->with_hits)
            print_once(out, &printed, listed->build_id, listed->path);
    vec_for_each (binary, &session->source->binaries.all)
        if (!settings->with_hits || *vec_slot(&was_sampled, (*binary)->id))
            print_once(out, &printed, binary_build_id(&session->source->binaries, *binary),
                       (*binary)->path);
    if (!printed.values.count)
        say("%s has no build ids", session->source->name);
    interner_free(&printed);
    vec_free(&was_sampled);
    return true;
}

static int print_one(struct build_id id, const char *owner)
{
    if (!id.size) {
        say("%s has no build id", owner);
        return STATUS_FAILURE;
    }
    struct output out = output_to_fd(STDOUT_FILENO, "standard output");
    put_format(&out, "%s\n", build_id_text(&id).text);
    return finish_output(&out, STATUS_OK);
}

static int run(struct invocation *invocation)
{
    struct settings settings = {.session.source.symbols.keep_interpreter = true};
    int status;
    if (!parse_reading_command(invocation, &settings, &settings.session.source.input, &status))
        return status;
    if (settings.kernel)
        return print_one(kernel_build_id(&invocation->host), "the running kernel");

    int fd = open_regular_file(settings.session.source.input.path);
    struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd);
    status = file ? print_one(file->build_id, settings.session.source.input.path)
                  : show_session(&settings.session, NULL, show, &settings);
    elf_file_close(file);
    close_fd(&fd);
    return status;
}

const struct command buildid_list_command = {
    .name = "buildid-list",
    .summary = "List the build ids in a recording, or that of a binary",
    .usage = "[OPTIONS]",
    .example = "uncork buildid-list -i perf.data",
    .syntax = {(const struct option_group[]){
                   {"Output", options},
                   {"Input", input_option_table, offsetof(struct settings, session.source.input)},
                   {0}},
               " -m --kernel-maps -v --verbose "},
    .run = run,
};
