/* view, and profile, which records first. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/exporting.h"
#include "cli/page_name.h"
#include "cli/record_options.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

struct settings {
    struct record_settings record; /* first, so that record's option groups fit */
    struct session_options session;
    struct export_job job;
    struct page_name page;
    bool stays_closed;
};

static bool has_desktop(void)
{
    return *(getenv("DISPLAY") ?: "") || *(getenv("WAYLAND_DISPLAY") ?: "");
}

/* The browser outlives uncork, and keeps neither its terminal nor its pipes. */
static void open_in_browser(const struct invocation *invocation, const char *page)
{
    char *path = realpath(page, NULL);
    if (path && fork() == 0) {
        setsid();
        int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            dup2(nowhere, fd);
        inheritance_restore(&invocation->inheritance);
        execlp("xdg-open", "xdg-open", path, NULL);
        _exit(STATUS_FAILURE);
    }
    free(path);
}

static int view(const struct invocation *invocation, struct settings *settings)
{
    struct export_job *job = &settings->job;
    job->print = print_page;
    if (!job->path) {
        settings->page = default_page_name();
        job->path = settings->page.text;
    }
    bool is_file = job->prints_summary = !text_equal(job->path, "-");
    settings->session.source.symbols.lines = settings->session.source.symbols.everyday_names = true;
    int status = export_history(&settings->session, job);
    if (status != STATUS_OK || !is_file)
        return status;
    if (!settings->record.quiet)
        say("wrote %s, with the flame graph, the timeline and the hot lines", job->path);
    /* A browser must not run as root on the desktop of who called sudo. */
    if (!settings->stays_closed && has_desktop() && !getenv("SUDO_USER"))
        open_in_browser(invocation, job->path);
    return STATUS_OK;
}

static int run_view(struct invocation *invocation)
{
    struct settings settings = {.session.source.symbols.inlines = true};
    struct session_options *session = &settings.session;
    int status;
    if (command_parse(invocation, &settings, &status)) {
        if (!session->source.input.path && *invocation->arguments)
            session->source.input.path = *invocation->arguments++;
        for (; *invocation->arguments; invocation->arguments++)
            vec_push(&session->more_paths, *invocation->arguments);
        if (complete_input(invocation, &session->source.input, &status))
            status = view(invocation, &settings);
    }
    session_options_free(session);
    export_job_free(&settings.job);
    return status;
}

static int profile(struct invocation *invocation, struct settings *settings)
{
    const char **recording = &settings->record.recorder.file.path;
    if (ends_with(*recording, ".html") && !settings->job.path) {
        settings->job.path = *recording;
        *recording = default_record_settings.recorder.file.path;
    }
    if (text_equal(*recording, "-"))
        return usage_error(invocation, "the recording is read again, so -o must name a file");
    settings->record.target.descendants &= !settings->record.target.tids.count;
    settings->record.warnings = &settings->job.warnings;
    settings->record.is_brief = !verbosity();
    int status = record_as_set(invocation, &settings->record);
    if (!settings->record.is_recorded)
        return status;
    settings->session.source.input.path = *recording;
    if (settings->record.recorder.sampling.latency)
        settings->session.weight = (struct weight_choice){.is_given = true, .value = VALUE_LATENCY};
    return view(invocation, settings) == STATUS_OK ? status : STATUS_OWN_FAILURE;
}

static int run_profile(struct invocation *invocation)
{
    struct settings settings = {.record = default_record_settings,
                                .session.source.symbols.inlines = true};
    struct record_settings *record = &settings.record;
    int status;
    record->target.descendants = true;
    if (command_parse(invocation, &settings, &status))
        status = profile(invocation, &settings);
    record_settings_free(record);
    export_job_free(&settings.job);
    return status;
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option view_options[] = {
    OPTION('o', "output", "FILE", job.path, parse_text_option,
           "the page (default: " DEFAULT_PAGE ")"),
    {0},
};

static const struct option profile_options[] = {
    OPTION(0, "page", "FILE", job.path, parse_text_option,
           "the page (default: " DEFAULT_PAGE "); -o FILE.html does the same"),
    {0},
};

static const struct option page_options[] = {
    FLAG(0, "no-open", stays_closed, "do not open the page, even on a desktop"),
    {0},
};

const struct command view_command = {
    .name = "view",
    .summary = "Show a recording in the browser",
    .usage = "[OPTIONS] [FILE...]",
    .example = "uncork view\nuncork view web1.data web2.data",
    .syntax = {(const struct option_group[]){{"The page", view_options},
                                             {NULL, page_options},
                                             {NULL, export_option_table, FIELD(job.options)},
                                             READING_OPTION_GROUPS(struct settings),
                                             {0}}},
    .run = run_view,
};

const struct command profile_command = {
    .name = "profile",
    .summary = "Record a program, say where its time went and show it in the browser",
    .usage = "[OPTIONS] [--] COMMAND [ARGUMENTS]\n[OPTIONS] -p PID",
    .example = "uncork profile -- ./program input.txt",
    .syntax = {(const struct option_group[]){{"The page", profile_options},
                                             {NULL, page_options},
                                             {NULL, export_option_table, FIELD(job.options)},
                                             RECORD_OPTION_GROUPS,
                                             {0}},
               .takes_command = true},
    .run = run_profile,
};
