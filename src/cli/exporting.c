#include "cli/exporting.h"

#include "base/text.h"
#include "report/summary/summary.h"

#include <unistd.h>

static bool is_column(const char *key)
{
    char *word = xasprintf(",%s,", key);
    bool found = strstr("," ROW_COLUMNS ",", word);
    free(word);
    return found;
}

static bool parse_label(void *field, const char *text, struct error *error)
{
    struct export_options *options = field;
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return fail(error, "'%s' is not KEY=VALUE", text);
    if (starts_with(text, "host=")) {
        options->host = equals + 1;
        return true;
    }
    struct label label = {.key = xstrndup(text, (size_t)(equals - text)), .value = equals + 1};
    bool is_taken = is_column(label.key);
    vec_for_each (earlier, &options->labels)
        is_taken |= text_equal(earlier->key, label.key);
    vec_push(&options->labels, label);
    return !is_taken ||
           fail(error, "the samples already have a '%s': choose another key", label.key);
}

const struct option export_option_table[] = {
    {0, "label", "KEY=VALUE", "add this to every sample; host=NAME renames the machine",
     parse_label},
    {0, "no-source", NULL, "leave the text of source lines out of the page", parse_flag_option,
     offsetof(struct export_options, without_source), VALUE_NONE},
    {0},
};

/* The page repeats what is said while reading. */
static void say_once(void *warnings, const char *message)
{
    if (!is_interned(warnings, message, strlen(message)))
        note(&notes_to_stderr, "%s", message);
    intern_text(warnings, message);
}

static bool show(struct output *out, struct session *session, const void *context,
                 struct error *error)
{
    const struct export_job *job = context;
    struct interner *warnings = session->source->notes.context;
    struct export_options options = job->options;
    struct history history;
    struct error damage;
    history_build(&history, session);
    if (!history.samples.count && !(job->prints_summary && is_idle_run(&history)))
        note_no_samples(session);
    if (!session_check(session, &damage))
        intern_text(warnings, damage.message);
    options.warnings = warnings;
    options.notices = &session->source->metadata->notices;
    job->print(out, &history, &options);

    struct output list = output_to_fd(STDOUT_FILENO, "standard output");
    if (job->prints_summary)
        print_summary(&list, &history, text_columns(list.fd));
    history_free(&history);
    return output_close(&list, error);
}

int export_history(const struct session_options *session, struct export_job *job)
{
    struct session_options options = *session;
    /* These show every weight of the heap at once. */
    options.keeps_freed = job->print == print_page || job->print == print_pprof;
    options.source.input.notes = (struct notes){.say = say_once, .context = &job->warnings};
    return show_session(&options, job->path, show, job);
}

void export_job_free(struct export_job *job)
{
    vec_for_each (label, &job->options.labels)
        free(label->key);
    vec_free(&job->options.labels);
    interner_free(&job->warnings);
}
